package migration

import (
	"math"
	"slices"
)

// A Score is what one slot came to, with its true traffic:
//
//	watts     = Σ awake (idle + (peak − idle)·min(1, CPU share)) + Σ woken or put to sleep (switch)
//	imbalance = (σ of CPU share + σ of memory share) / 2, over the nodes that run VNFs
//	violated  = share of chains with a lost VNF, over their delay limit, or using a node or link over capacity
//	cost      = watts / Σ peak + ImbalanceWeight·imbalance + violated + MoveWeight·moves / VNFs
type Score struct {
	Cost, Watts, Imbalance, Violated, Moves, Awake float64

	// Exposed is Violated with less luck in it, for tuning: a load near its capacity counts in part, on either side.
	Exposed float64
}

// Add adds a share of another score.
func (s *Score) Add(other Score, share float64) {
	add := func(sum *float64, x float64) { *sum += float64(share * x) }
	add(&s.Cost, other.Cost)
	add(&s.Watts, other.Watts)
	add(&s.Imbalance, other.Imbalance)
	add(&s.Violated, other.Violated)
	add(&s.Moves, other.Moves)
	add(&s.Awake, other.Awake)
	add(&s.Exposed, other.Exposed)
}

// score returns that of a slot whose moves have been started and have arrived. A chain with a lost VNF carries nothing.
func (m *Model) score(state *State, wasAwake []bool, moves int, copies []transfer, mbps []float64) (s Score) {
	type use struct {
		cpu, memory float64
		running     bool
	}
	nodes := make([]use, len(m.Nodes))
	carried := make([]float64, len(m.Links))
	carry := func(links []int32, mbps float64) {
		for _, i := range links {
			carried[i] += mbps / m.Links[i].Mbps
		}
	}
	for c := range m.Chains {
		chain := &m.Chains[c]
		own := m.Of(c, state.Running)
		served := 0.0
		if !chain.suspended && !slices.Contains(own, Lost) {
			served = mbps[c]
			m.hops(chain, own, func(links []int32) { carry(links, served) })
		}
		for i, n := range own {
			if n != Lost {
				nodes[n].cpu += chain.VNFs[i].CPUPerMbps * served / m.Nodes[n].CPU
				nodes[n].memory += chain.VNFs[i].memory(served) / m.Nodes[n].Memory
				nodes[n].running = true
			}
		}
	}
	for _, move := range state.Moves {
		from := state.Running[move.VNF]
		if from == move.To || !m.Nodes[move.To].CanHost() {
			continue
		}
		v := &m.vnfs[move.VNF]
		nodes[move.To].memory += v.memory(mbps[v.chain]) / m.Nodes[move.To].Memory
	}
	for _, c := range copies {
		carry(m.paths.Edges(c.from, c.to), c.mbps)
	}

	margin := 0.06              // the width of the band of loads that Exposed counts in part
	if m.Timing != (Timing{}) { // they stray further before a move can follow them
		margin = 0.14
	}
	awake := m.awake(state)
	var cpu, memory scatter
	for i, u := range nodes {
		if awake[i] {
			s.Watts += m.Nodes[i].watts(u.cpu)
			s.Awake++
		}
		if u.running {
			cpu.add(u.cpu, 1)
			memory.add(u.memory, 1)
		}
		if awake[i] != wasAwake[i] && m.Nodes[i].Outage == "" {
			s.Watts += m.Nodes[i].SwitchWatts
		}
	}
	for c := range m.Chains {
		chain := &m.Chains[c]
		own := m.Of(c, state.Running)
		if chain.suspended {
			continue
		}
		if slices.Contains(own, Lost) {
			s.Violated++
			s.Exposed++
			continue
		}
		fullest := 0.0
		if m.delayMS(chain, own) > chain.MaxDelayMS+slack {
			fullest = math.Inf(1)
		}
		for _, n := range own {
			fullest = max(fullest, nodes[n].cpu, nodes[n].memory)
		}
		m.hops(chain, own, func(links []int32) {
			for _, i := range links {
				if carried[i] > fullest {
					fullest = carried[i]
				}
			}
		})
		s.Violated += flag(fullest > 1+slack)
		s.Exposed += min(max((fullest-1)/margin+0.5, 0), 1)
	}
	s.Exposed /= float64(len(m.Chains))
	s.Violated /= float64(len(m.Chains))
	if cpu.count > 0 {
		s.Imbalance = (cpu.deviation() + memory.deviation()) / 2
	}
	s.Moves = float64(moves)
	s.Cost = float64(s.Watts*m.perWatt) + float64(m.ImbalanceWeight*s.Imbalance) + s.Violated + m.MoveWeight*s.Moves/float64(len(m.vnfs))
	return s
}

func (n *Node) watts(cpuShare float64) float64 {
	if cpuShare > 1 {
		return n.PeakWatts
	}
	return n.IdleWatts + float64((n.PeakWatts-n.IdleWatts)*cpuShare)
}

// A scatter is the sums from which a mean and a standard deviation follow.
type scatter struct{ count, sum, squares float64 }

// add counts a value, or with a sign of −1 takes it back.
func (s *scatter) add(x, sign float64) {
	s.count += sign
	s.sum += float64(sign * x)
	s.squares += float64(sign * x * x)
}

func (s *scatter) mean() float64 { return s.sum / s.count }

func (s *scatter) deviation() float64 {
	return math.Sqrt(max(s.squares/s.count-float64(s.mean()*s.mean()), 0))
}
