package migration

import (
	"iter"
	"math"
	"slices"
)

// A Score is what one slot came to, with its true traffic:
//
//	watts     = Σ awake (idle + (peak − idle)·min(1, CPU share)) + Σ woken or put to sleep (switch)
//	imbalance = (σ of CPU share + σ of memory share) / 2, over awake nodes
//	violated  = share of chains over their delay limit, or using a node or link over capacity
//	cost      = watts / Σ peak + ImbalanceWeight·imbalance + violated + MoveWeight·moves / VNFs
type Score struct{ Cost, Watts, Imbalance, Violated, Moves, Awake float64 }

// Add adds a share of another score.
func (s *Score) Add(other Score, share float64) {
	add := func(sum *float64, x float64) { *sum += float64(share * x) }
	add(&s.Cost, other.Cost)
	add(&s.Watts, other.Watts)
	add(&s.Imbalance, other.Imbalance)
	add(&s.Violated, other.Violated)
	add(&s.Moves, other.Moves)
	add(&s.Awake, other.Awake)
}

// score returns that of a slot on some hosts, after a slot on others.
func (m *Model) score(before, hosts []int, mbps []float64) (s Score) {
	type use struct {
		cpu, memory     float64
		awake, wasAwake bool
	}
	nodes := make([]use, len(m.Nodes))
	carried := make([]float64, len(m.Links))
	for i, v := range m.vnfs {
		n := &m.Nodes[hosts[i]]
		u := &nodes[hosts[i]]
		u.cpu += v.CPUPerMbps * mbps[v.chain] / n.CPU
		u.memory += (v.Memory + float64(v.MemoryPerMbps*mbps[v.chain])) / n.Memory
		u.awake = true
		nodes[before[i]].wasAwake = true
		if hosts[i] != before[i] {
			s.Moves++
		}
	}
	for c := range m.Chains {
		m.hops(&m.Chains[c], m.Of(c, hosts), func(links []int32) {
			for _, i := range links {
				carried[i] += mbps[c] / m.Links[i].Mbps
			}
		})
	}

	var cpu, memory scatter
	for i, u := range nodes {
		if u.awake {
			s.Watts += m.Nodes[i].watts(u.cpu)
			cpu.add(u.cpu, 1)
			memory.add(u.memory, 1)
		}
		if u.awake != u.wasAwake {
			s.Watts += m.Nodes[i].SwitchWatts
		}
	}
	for c := range m.Chains {
		chain := &m.Chains[c]
		own := m.Of(c, hosts)
		violated := m.delayMS(chain, own) > chain.MaxDelayMS+slack ||
			slices.ContainsFunc(own, func(n int) bool { return max(nodes[n].cpu, nodes[n].memory) > 1+slack })
		m.hops(chain, own, func(links []int32) {
			violated = violated || slices.ContainsFunc(links, func(i int32) bool { return carried[i] > 1+slack })
		})
		if violated {
			s.Violated++
		}
	}
	s.Violated /= float64(len(m.Chains))
	s.Imbalance = (cpu.deviation() + memory.deviation()) / 2
	s.Awake = cpu.count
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

// A Planner changes the hosts to those for a slot, knowing only earlier traffic.
// It is told the share of chains that the slot before violated, if it planned that.
type Planner func(slot int, hosts []int, violated float64)

// Play follows a planner from the starting hosts, from one slot of the traffic
// to its last. Each slot's hosts are valid until the next.
func (m *Model) Play(plan Planner, traffic Traffic, from int) iter.Seq2[[]int, Score] {
	return func(yield func([]int, Score) bool) {
		before := m.Start()
		hosts := m.Start()
		score := Score{}
		for slot := from; slot < traffic.Slots(); slot++ {
			if slot > 0 { // before which nothing is known
				plan(slot, hosts, score.Violated)
			}
			score = m.score(before, hosts, traffic.Row(slot))
			if !yield(hosts, score) {
				return
			}
			copy(before, hosts)
		}
	}
}
