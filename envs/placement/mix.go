package placement

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/random"
)

// A Mix is a sample of requests, from which any number like them can be drawn.
type Mix []Request

// Draw returns a fresh request. Its length and rate, each of its ends, and each of
// its VNFs come from different requests of the sample. A VNF keeps its place in the
// chain, since real chains have an order. One time in four an end is any node, and a
// VNF is from any place, so that a small sample does not make a narrow mix.
func (mix Mix) Draw(m *Model, rng *random.Source) *Request {
	one := func() *Request { return &mix[rng.IntN(len(mix))] }
	vary := func(usual, choices int) int {
		if rng.IntN(4) == 0 {
			return rng.IntN(choices)
		}
		return usual
	}
	like := one()
	r := &Request{
		Ingress: vary(one().Ingress, len(m.Nodes)),
		Egress:  vary(one().Egress, len(m.Nodes)),
		Mbps:    like.Mbps,
		VNFs:    make([]VNF, len(like.VNFs)),
	}
	if r.Ingress == r.Egress || math.IsInf(m.DelayMS(r.Ingress, r.Egress), 1) {
		r.Ingress = like.Ingress
		r.Egress = like.Egress
	}
	for t := range r.VNFs {
		vnfs := one().VNFs
		r.VNFs[t] = vnfs[vary(t%len(vnfs), len(vnfs))]
	}
	return r
}

// Busy returns what might be free of a network that is some way to full.
func (mix Mix) Busy(m *Model, rng *random.Source) *Capacity {
	free := m.Whole()
	level := rng.Uniform(0.1, 0.8)
	share := func(mean float64) float64 { return min(max(mean+rng.Uniform(-0.6, 0.6), 0), 1) }
	for _, host := range m.servers {
		// The last of what is taken goes a VNF at a time, to leave the remainders that VNFs do.
		vnfs := mix[rng.IntN(len(mix))].VNFs
		left := float64(free.CPU[host] * (1 - share(level)))
		for range 8 {
			if cpu := vnfs[rng.IntN(len(vnfs))].CPU; free.CPU[host]-cpu >= left {
				free.CPU[host] -= cpu
			}
		}
		free.CPU[host] = min(free.CPU[host], left+float64(mix[rng.IntN(len(mix))].totalCPU()/4))
	}
	for i := range free.Mbps {
		free.Mbps[i] *= 1 - share(float64(level/2))
	}
	return free
}

// A Scale sizes generated requests to a network, or a generated network to its
// requests: it is the CPU of the largest VNF, and the highest rate.
type Scale struct {
	CPU  float64 `json:"cpu"`
	Mbps float64 `json:"mbps"`
}

// UsualScale is that of a scenario that no file has a say in.
var UsualScale = Scale{CPU: 4, Mbps: 100}

// Scale returns that of the sample.
func (mix Mix) Scale() (s Scale) {
	for _, r := range mix {
		s.Mbps = max(s.Mbps, r.Mbps)
		for _, v := range r.VNFs {
			s.CPU = max(s.CPU, v.CPU)
			s.Mbps = max(s.Mbps, v.OutMbps)
		}
	}
	return s
}

// Invent returns a sample of chains with lengths in a range, between online nodes
// that a path joins. A VNF that takes more CPU tends to take longer.
func (m *Model) Invent(scale Scale, shortest, longest int, rng random.Source) Mix {
	mix := make(Mix, 512)
	rate := func() float64 { return scale.Mbps * float64(1+rng.IntN(5)) / 5 }
	var online []int
	for i, node := range m.Nodes {
		if !node.Offline {
			online = append(online, i)
		}
	}
	for i := range mix {
		r := Request{Ingress: online[rng.IntN(len(online))], Mbps: rate(), VNFs: make([]VNF, shortest+rng.IntN(longest-shortest+1))}
		for range 8 * len(m.Nodes) {
			r.Egress = rng.IntN(len(m.Nodes))
			if r.Egress != r.Ingress && !math.IsInf(m.DelayMS(r.Ingress, r.Egress), 1) {
				break
			}
			r.Egress = r.Ingress
		}
		for t := range r.VNFs {
			size := []int{1, 1, 2, 2, 2, 3, 3, 4}[rng.IntN(8)]
			r.VNFs[t] = VNF{CPU: scale.CPU * float64(size) / 4, DelayMS: float64(size+rng.IntN(5)) / 2, OutMbps: rate()}
		}
		mix[i] = r
	}
	return mix
}
