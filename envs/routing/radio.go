package routing

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
)

// The radio. A receiver needs edgeSNRdB, which is what is left at the end of its range.
const (
	rangeM    = 250.0
	edgeSNRdB = 20.0
	BestSNRdB = 90.0 // which also stands for a cable
)

func decibels(ratio float64) float64 { return float64(detmath.Log(ratio) * (10 / math.Ln10)) }

// SNRAt returns the SNR at a distance, with power falling as its cube.
func SNRAt(metres float64) float64 {
	return min(edgeSNRdB+float64(3*decibels(rangeM/metres)), BestSNRdB)
}

// SNROf returns the mean SNR of a link that delivers a share of its packets. Under
// Rayleigh fading, that share is exp(−needed/mean).
func SNROf(quality float64) float64 {
	return min(edgeSNRdB-decibels(max(-detmath.Log(max(quality, 1e-300)), 0)), BestSNRdB)
}

// A Point is a place, in metres.
type Point struct{ X, Y float64 }

// To returns the distance to another.
func (p Point) To(q Point) float64 {
	// Once this is inlined, any coordinate may be a product.
	dx := float64(p.X) - float64(q.X)
	dy := float64(p.Y) - float64(q.Y)
	return math.Sqrt(float64(dx*dx) + float64(dy*dy))
}

// A Field is radios on a square, each going from one random waypoint to the next.
// Two have a link while they are in range, and it is the same link each time.
type Field struct {
	Nodes    int
	TopSpeed float64 // in m/s; 0 keeps them still
	Loaded   bool    // whether links have loads of their own
	Seed     uint64
}

// The queues of a Field's links.
const (
	LeastQueue = 5
	MostQueue  = 40
)

// spacingM is the side of each node's share of the square. It gives a node about
// nine neighbours at 23 dB, so that islands are rare.
const spacingM = 100

// Places returns where the nodes are at a time.
func (f Field) Places(seconds float64) []Point {
	side := spacingM * math.Sqrt(float64(f.Nodes))
	places := make([]Point, f.Nodes)
	for i := range places {
		rng := random.New(f.Seed, "waypoints", i)
		waypoint := func() Point { return Point{X: rng.Uniform(0, side), Y: rng.Uniform(0, side)} }
		at := waypoint()
		if f.TopSpeed == 0 {
			places[i] = at
			continue
		}
		for left := seconds; left > 0; {
			to := waypoint()
			takes := at.To(to) / rng.Uniform(f.TopSpeed/10, f.TopSpeed)
			share := min(left/takes, 1)
			at = Point{X: detmath.Lerp(at.X, to.X, share), Y: detmath.Lerp(at.Y, to.Y, share)}
			left -= takes
		}
		places[i] = at
	}
	return places
}

// Network returns the links between nodes at some places.
func (f Field) Network(places []Point) *Network {
	n := &Network{Nodes: f.Nodes}
	for a, here := range places {
		for b := a + 1; b < len(places); b++ {
			metres := here.To(places[b])
			if metres > rangeM {
				continue
			}
			rng := random.New(f.Seed, "link", a, b)
			l := Link{A: a, B: b, Queue: LeastQueue + rng.IntN(MostQueue-LeastQueue+1), PacketsPerS: float64(int(2000) << rng.IntN(3)), SNRdB: SNRAt(metres)}
			if f.Loaded {
				l.Load = math.Round(rng.Uniform(300, 1100)) / 1000
			}
			n.Links = append(n.Links, l)
		}
	}
	return n
}

// RandomFlows returns up to count flows, between different pairs that could each have
// a route within the limits. Their rates are from half to one and a half times a mean.
func RandomFlows(n *Network, limits Limits, count int, packetsPerS float64, rng random.Source) (flows []Flow) {
	islands := n.Islands(limits.Allow)
	taken := map[[2]int]bool{}
	quickest := Method{Model: Exact{Portable: true}, Aim: LeastDelay, OneValue: true}.Pose(n, limits).Router()
	for tries := 100 * count; len(flows) < count && tries > 0; tries-- {
		s := rng.IntN(n.Nodes)
		t := rng.IntN(n.Nodes)
		if s != t && islands[s] == islands[t] && !taken[[2]int{s, t}] && quickest.between(s, t) != nil {
			flows = append(flows, Flow{Source: s, Target: t, PacketsPerS: packetsPerS * rng.Uniform(0.5, 1.5)})
			taken[[2]int{s, t}] = true
		}
	}
	return flows
}
