package netfill

import (
	"math"

	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/numeric/detmath"
)

const (
	fibreMSPerKM = 0.005
	leastMS      = 0.05 // of a link between two nodes at one place
	typicalMS    = 2.5  // of a link, if nothing says otherwise
)

// FillDelays gives a delay to each link that has none: that of light in a fibre
// of its length or between its ends, or failing that the median of the others. Positions on a
// plane have no unit, so they are scaled to make the median link typical. It
// returns how many delays it took from lengths and positions, and how many from the median.
func FillDelays(n *network.Network) (measured, guessed int) {
	var known, lengths []float64
	var planar, unknown []network.Link
	for _, link := range n.Links {
		a := &n.Nodes[link.Source]
		b := &n.Nodes[link.Target]
		_, given := link.Attrs[network.DelayMS]
		km, hasLength := link.Attrs[network.FibreKM]
		switch {
		case given:
		case hasLength:
			link.Attrs[network.DelayMS] = roundedMS(fibreMSPerKM * km)
			measured++
		case a.Location != nil && b.Location != nil:
			link.Attrs[network.DelayMS] = roundedMS(fibreMSPerKM * kilometres(a.Location, b.Location))
			measured++
		case onPlane(a) && onPlane(b):
			x := a.Attrs["x"] - b.Attrs["x"]
			y := a.Attrs["y"] - b.Attrs["y"]
			planar = append(planar, link)
			lengths = append(lengths, math.Sqrt(float64(x*x)+float64(y*y)))
			continue
		default:
			unknown = append(unknown, link)
			continue
		}
		known = append(known, link.Attrs[network.DelayMS])
	}
	delay := median(positive(known), typicalMS)
	length := median(positive(lengths), 1)
	for i, link := range planar {
		link.Attrs[network.DelayMS] = roundedMS(delay * lengths[i] / length)
	}
	for _, link := range unknown {
		link.Attrs[network.DelayMS] = delay
	}
	return measured + len(planar), len(unknown)
}

func onPlane(n *network.Node) bool {
	_, x := n.Attrs["x"]
	_, y := n.Attrs["y"]
	return x && y
}

// roundedMS keeps whole microseconds, which also hides how machines differ in math.Asin.
func roundedMS(ms float64) float64 { return max(math.Round(ms*1000)/1000, leastMS) }

// kilometres is the haversine formula.
func kilometres(a, b *network.Location) float64 {
	const earthKM, radians = 6371, math.Pi / 180
	north := detmath.Sin((a.Latitude - b.Latitude) * radians / 2)
	east := detmath.Sin((a.Longitude - b.Longitude) * radians / 2)
	_, cosA := detmath.Sincos(float64(a.Latitude * radians))
	_, cosB := detmath.Sincos(float64(b.Latitude * radians))
	return 2 * earthKM * math.Asin(math.Sqrt(min(float64(north*north)+float64(cosA*cosB*east*east), 1)))
}
