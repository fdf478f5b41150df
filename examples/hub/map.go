package main

import (
	"errors"
	"math"

	"github.com/troupe/troupe/data/network"
)

type point struct{ X, Y float64 }

func (p point) distanceTo(other point) float64 {
	dx := p.X - other.X
	dy := p.Y - other.Y
	return math.Sqrt(float64(dx*dx) + float64(dy*dy))
}

// reach is how far a site may be from the centre of its region, along each axis.
const reach = 0.5

// project returns a network's located nodes on a flat map, around 0 and within reach of it.
func project(graph *network.Network) ([]point, error) {
	var places []network.Location
	low := network.Location{Latitude: 90, Longitude: 360}
	high := network.Location{Latitude: -90, Longitude: -360}
	for _, node := range graph.Nodes {
		if node.Location == nil || node.Offline || node.Junction {
			continue
		}
		at := *node.Location
		if len(places) > 0 { // the short way round from the first, which may cross longitude 180°
			first := places[0].Longitude
			at.Longitude = first + math.Remainder(at.Longitude-first, 360)
		}
		places = append(places, at)
		low = network.Location{Latitude: min(low.Latitude, at.Latitude), Longitude: min(low.Longitude, at.Longitude)}
		high = network.Location{Latitude: max(high.Latitude, at.Latitude), Longitude: max(high.Longitude, at.Longitude)}
	}
	if len(places) == 0 || low == high {
		return nil, errors.New("--network needs nodes at two or more locations")
	}

	middle := network.Location{Latitude: float64((low.Latitude + high.Latitude) / 2), Longitude: float64((low.Longitude + high.Longitude) / 2)}
	narrowing := float64(float32(math.Cos(middle.Latitude * math.Pi / 180))) // rounded, since the last digits of math.Cos vary
	scale := 2 * reach / max(narrowing*(high.Longitude-low.Longitude), high.Latitude-low.Latitude)
	var points []point
	for _, at := range places {
		points = append(points, point{X: scale * narrowing * (at.Longitude - middle.Longitude), Y: scale * (at.Latitude - middle.Latitude)})
	}
	return points, nil
}
