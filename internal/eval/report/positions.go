package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/data/network"
)

// positions places nodes by their locations if any has one, and otherwise by
// their attributes x and y.
func positions(nodes []network.Node) []Node {
	var longitudes []float64
	var latitude float64
	for _, node := range nodes {
		if at := node.Location; at != nil {
			longitudes = append(longitudes, at.Longitude)
			latitude += at.Latitude
		}
	}
	// The map is cut where the longitudes leave their widest gap, and is true to scale at the mean latitude.
	slices.Sort(longitudes)
	var west, widest float64
	for i, longitude := range longitudes {
		if gap := math.Mod(longitude-longitudes[(i+len(longitudes)-1)%len(longitudes)]+720, 360); gap >= widest {
			west = longitude
			widest = gap
		}
	}
	squeeze := math.Cos(latitude / float64(max(1, len(longitudes))) * math.Pi / 180)

	placed := make([]Node, len(nodes))
	for i, node := range nodes {
		p := Node{Name: cmp.Or(node.Label, node.ID)}
		x, hasX := node.Attrs["x"]
		y, hasY := node.Attrs["y"]
		if at := node.Location; at != nil {
			p.Placed = true
			p.X = squeeze * math.Mod(at.Longitude-west+720, 360)
			p.Y = at.Latitude
		} else if hasX && hasY && len(longitudes) == 0 {
			p.Placed = true
			p.X = x
			p.Y = y
		}
		placed[i] = p
	}
	return placed
}
