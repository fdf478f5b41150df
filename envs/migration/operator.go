package migration

import (
	"iter"
	"slices"

	"github.com/troupe/troupe/internal/data/suspect"
)

// Progress is how far an Operator has come. With a Lookout's Past, it is all that a running network must keep.
type Progress struct {
	Slot    int    // the next to be settled
	Opening *State // at its start
	Planned *State // with its hosts, or nil until they have been decided
}

// An Operator runs a network slot by slot: it decides a slot's hosts, and settles the slot when its traffic
// is known. The table plays every method through one, and so do a command and a server that are asked slot by slot.
type Operator struct {
	Progress
	Model *Model
	Plan  Planner
}

// NewOperator returns one at the start of a slot, with the VNFs at rest on some hosts.
func (m *Model) NewOperator(plan Planner, slot int, hosts []int) *Operator {
	return &Operator{Progress: Progress{Slot: slot, Opening: m.NewState(hosts)}, Model: m, Plan: plan}
}

// Decide returns the slot's hosts, given what is known to be down. It may be asked again, and
// starts from the slot's opening each time, so the same question gets the same answer.
func (o *Operator) Decide(down Down) []int {
	s := o.Opening.Clone()
	s.Down = down
	o.Model.under(down).stop(s)
	o.Model.Decide(o.Plan, o.Slot, s)

	// A failure that no settled slot has shown takes its toll when this one is settled.
	s.Down = o.Opening.Down
	copy(s.Running, o.Opening.Running)
	o.Planned = s
	return s.Hosts
}

// played returns a copy of the state in which the slot is played. If nobody asked for its hosts, they stay.
func (o *Operator) played() *State {
	if o.Planned != nil {
		return o.Planned.Clone()
	}
	s := o.Opening.Clone()
	o.Model.owe(s)
	return s
}

// Settle plays the slot with its traffic and failures, and goes on to the next.
func (o *Operator) Settle(mbps []float64, down Down) Score {
	o.Opening = o.played()
	o.Planned = nil
	o.Slot++
	return o.Model.Settle(o.Opening, mbps, down)
}

// AsPlanned stands for the host of a VNF that has not been reported.
const AsPlanned = -1

// SettleOn is Settle for a slot at whose end the VNFs were found on some hosts. It returns those that were astray: neither
// on the host that they were sent to, nor still on their way there. They are taken to have been where they were found.
func (o *Operator) SettleOn(found []int, mbps []float64, down Down) (astray []int) {
	before := o.Progress
	o.Settle(mbps, down)
	astray = o.astray(found, o.Opening)
	if len(astray) > 0 {
		o.Progress = before
		o.Planned = o.played()
		o.Planned.put(astray, found)
		o.Settle(mbps, down)
	}
	return astray
}

// Correct is SettleOn for VNFs that are found before their slot is over. Its hosts must then be decided again.
func (o *Operator) Correct(found []int) (astray []int) {
	astray = o.astray(found, o.Opening)
	if o.Planned != nil {
		astray = slices.DeleteFunc(astray, func(v int) bool { return found[v] == o.Planned.Hosts[v] })
	}
	o.Opening.put(astray, found)
	return astray
}

func (o *Operator) astray(found []int, s *State) (vnfs []int) {
	for v, n := range found {
		restarting := s.Running[v] == Lost && s.moving(v) // it has no other host to be found on
		if n != AsPlanned && n != s.Hosts[v] && n != s.Running[v] && !restarting {
			vnfs = append(vnfs, v)
		}
	}
	return vnfs
}

func (s *State) moving(v int) bool {
	return slices.ContainsFunc(s.Moves, func(move Move) bool { return move.VNF == v })
}

// put sets some VNFs at rest on their hosts, of a list that has every VNF's.
func (s *State) put(vnfs, hosts []int) {
	for _, v := range vnfs {
		s.Hosts[v] = hosts[v]
		s.Running[v] = hosts[v]
	}
	s.Moves = slices.DeleteFunc(s.Moves, func(move Move) bool { return slices.Contains(vnfs, move.VNF) })
}

// Vacate puts the VNFs whose hosts the network itself has out of service, or without CPU, on others. That is no move:
// it is where they start, as in a chains file. It returns how many there were.
func (m *Model) Vacate(s *State) int {
	hosts := slices.Clone(s.Hosts)
	m.recall(hosts, s.Running)
	m.Evacuate(hosts)
	var stranded []int
	for v, n := range s.Running {
		if hosts[v] != s.Hosts[v] || n != Lost && !m.Nodes[n].CanHost() {
			stranded = append(stranded, v)
		}
	}
	s.put(stranded, hosts)
	return len(stranded)
}

// PlayMeasured is Play on measured traffic, with scores for what is Believed. The planner
// is told of violations as they seemed at the time, so that no later slot sways it.
func (m *Model) PlayMeasured(plan Planner, measured Traffic, from int) iter.Seq2[[]int, Score] {
	believed := measured.Believed()
	return func(yield func([]int, Score) bool) {
		meters := m.NewLookout(Sight{Keep: 2 * suspect.FinalRows}, m.NewPast()) // how a slot seemed does not depend on what is kept
		for slot := range from {
			meters.take(measured, slot)
		}
		o := m.NewOperator(plan, from, m.Start())
		for slot := from; slot < measured.Slots(); slot++ {
			hosts := o.Decide(m.Failures.At(slot - 1))
			planned := o.Planned
			down := m.Failures.At(slot)
			meters.take(measured, slot)
			seemed := meters.Seemed()
			score := o.Settle(seemed, down)
			if !slices.Equal(seemed, believed.Row(slot)) {
				score = m.Settle(planned.Clone(), believed.Row(slot), down)
			}
			if !yield(hosts, score) {
				return
			}
		}
	}
}
