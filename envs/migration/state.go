package migration

import (
	"iter"
	"slices"
)

// Timing says how long moves take. Its zero value makes them instant.
type Timing struct {
	SlotS    float64 `json:"slot_s"`
	MoveMB   float64 `json:"move_mb"`   // copied for each unit of a VNF's memory
	MoveMbps float64 `json:"move_mbps"` // at which one VNF is copied
	WakeS    float64 `json:"wake_s"`
}

// copyS is how long a VNF takes to copy while its chain carries some traffic.
func (t *Timing) copyS(v *VNF, mbps float64) float64 {
	if t.MoveMB == 0 {
		return 0
	}
	return 8 * t.MoveMB * v.memory(mbps) / t.MoveMbps
}

// copyMbps is the mean rate, over a slot, of a copy that has some time to wait and some time to run.
func (t *Timing) copyMbps(waitS, copyS float64) float64 {
	if copyS == 0 {
		return 0
	}
	return t.MoveMbps * min(copyS, max(t.SlotS-waitS, 0)) / t.SlotS
}

// Lost stands in State.Running for a VNF that a failure has stopped, until it has started elsewhere.
const Lost = -1

// A State is all that a controller and its network carry from one slot to the next.
type State struct {
	Hosts   []int  // where each VNF has been told to run: the part that a Planner changes
	Running []int  // where each serves its chain, or Lost
	Moves   []Move // in flight
	Down    Down   // in the slot that was settled last

	Violated float64 // the share of chains, in that slot
	Debt     float64 // the violations beyond what the limit allows, in slots with every chain violated
	Habits   Habits  // which only a policy with a Worth keeps
}

// A Move is a VNF on its way to a host. Its times are from the start of the next slot to be settled.
type Move struct {
	VNF   int     `json:"vnf"`
	To    int     `json:"to"`
	WaitS float64 `json:"wait_s"` // until that host is awake
	CopyS float64 `json:"copy_s"` // of copying after that
	LeftS float64 `json:"left_s"` // until its chain switches over
}

// NewState returns that of VNFs at rest on some hosts.
func (m *Model) NewState(hosts []int) *State {
	return &State{Hosts: slices.Clone(hosts), Running: slices.Clone(hosts)}
}

// Clone returns a state that shares nothing that changes.
func (s *State) Clone() *State {
	clone := *s
	clone.Hosts = slices.Clone(s.Hosts)
	clone.Running = slices.Clone(s.Running)
	clone.Moves = slices.Clone(s.Moves)
	clone.Habits.Chains = slices.Clone(s.Habits.Chains)
	return &clone
}

// A Planner changes a state's hosts to those for a slot, knowing only the slots before it.
// Whatever it must remember is in the state.
type Planner func(slot int, s *State)

// Decide lets a planner choose a slot's hosts, and moves any VNF that it has left on a failed one.
func (m *Model) Decide(plan Planner, slot int, s *State) {
	now := m.under(s.Down)
	if slot == 0 || len(now.servers) == 0 { // nothing is known yet, or nothing can be done
		return
	}
	plan(slot, s)
	now.recall(s.Hosts, s.Running)
	now.Evacuate(s.Hosts)
}

// recall leaves a VNF where it runs if the host that it was sent to has failed.
func (m *Model) recall(hosts, running []int) {
	for v, n := range hosts {
		if !m.Nodes[n].CanHost() && running[v] != Lost {
			hosts[v] = running[v]
		}
	}
}

// Settle plays the slot whose hosts were decided last, with its true traffic and failures, and returns its score.
func (m *Model) Settle(s *State, mbps []float64, down Down) Score {
	now := m.under(down)
	wasAwake := m.under(s.Down).awake(s)
	moves := m.order(s, wasAwake, mbps)
	copies := now.transfers(s)
	now.arrive(s)
	score := now.score(s, wasAwake, moves, copies, mbps)
	for i := range s.Moves {
		move := &s.Moves[i]
		move.CopyS = max(move.CopyS-max(m.Timing.SlotS-move.WaitS, 0), 0)
		move.WaitS = max(move.WaitS-m.Timing.SlotS, 0)
		move.LeftS = max(move.LeftS-m.Timing.SlotS, 0)
	}
	s.Moves = slices.DeleteFunc(s.Moves, func(move Move) bool { return s.Running[move.VNF] == move.To })
	s.Down = down
	s.Violated = score.Violated
	return score
}

// awake says which nodes draw power: those that run a VNF or await one.
func (m *Model) awake(s *State) []bool {
	awake := make([]bool, len(m.Nodes))
	for _, n := range s.Running {
		if n != Lost {
			awake[n] = true
		}
	}
	for _, move := range s.Moves {
		awake[move.To] = m.Nodes[move.To].Outage == ""
	}
	return awake
}

// order starts the moves that a state's hosts call for, drops those that they no longer do, and returns
// how many it started. A chain switches to its new hosts together, and no sooner than to earlier ones.
func (m *Model) order(s *State, awake []bool, mbps []float64) (started int) {
	waitS := make([]float64, len(m.Nodes))
	for n := range waitS {
		waitS[n] = float64(m.Timing.WakeS * flag(!awake[n]))
	}
	for _, move := range s.Moves {
		waitS[move.To] = max(waitS[move.To], move.WaitS)
	}
	s.Moves = slices.DeleteFunc(s.Moves, func(move Move) bool { return s.Hosts[move.VNF] != move.To })
	moving := make([]bool, len(m.vnfs))
	readyS := make([]float64, len(m.Chains))
	for _, move := range s.Moves {
		c := m.vnfs[move.VNF].chain
		moving[move.VNF] = true
		readyS[c] = max(readyS[c], move.LeftS)
	}
	earlier := len(s.Moves)
	for v, to := range s.Hosts {
		if to != s.Running[v] && !moving[v] {
			f := &m.vnfs[v]
			move := Move{VNF: v, To: to, WaitS: waitS[to], CopyS: m.Timing.copyS(&f.VNF, mbps[f.chain])}
			s.Moves = append(s.Moves, move)
			readyS[f.chain] = max(readyS[f.chain], move.WaitS+move.CopyS)
		}
	}
	for i := earlier; i < len(s.Moves); i++ {
		s.Moves[i].LeftS = readyS[m.vnfs[s.Moves[i].VNF].chain]
	}
	return len(s.Moves) - earlier
}

// A transfer is the traffic that a move puts on the path from its old host to its new one.
type transfer struct {
	from, to int
	mbps     float64
}

// transfers returns those of a slot. A lost VNF starts afresh on its new host, which takes as long but sends nothing.
func (m *Model) transfers(s *State) (all []transfer) {
	for _, move := range s.Moves {
		from := s.Running[move.VNF]
		if move.CopyS == 0 || from == Lost || !m.Nodes[from].CanHost() || !m.Nodes[move.To].CanHost() {
			continue
		}
		all = append(all, transfer{from: from, to: move.To, mbps: m.Timing.copyMbps(move.WaitS, move.CopyS)})
	}
	return all
}

// arrive puts each VNF where it spends most of the slot, and stops those on failed nodes.
func (m *Model) arrive(s *State) {
	for _, move := range s.Moves {
		if 2*move.LeftS <= m.Timing.SlotS && m.Nodes[move.To].CanHost() {
			s.Running[move.VNF] = move.To
		}
	}
	m.stop(s)
}

// stop marks the VNFs on failed nodes as lost.
func (m *Model) stop(s *State) {
	for v, n := range s.Running {
		if n != Lost && !m.Nodes[n].CanHost() {
			s.Running[v] = Lost
		}
	}
}

// Play follows a planner from the starting hosts, from one slot of the traffic
// to its last. Each slot's hosts are valid until the next.
func (m *Model) Play(plan Planner, traffic Traffic, from int) iter.Seq2[[]int, Score] {
	return func(yield func([]int, Score) bool) {
		s := m.NewState(m.Start())
		for slot := from; slot < traffic.Slots(); slot++ {
			m.Decide(plan, slot, s)
			score := m.Settle(s, traffic.Row(slot), m.Failures.At(slot))
			if !yield(s.Hosts, score) {
				return
			}
		}
	}
}
