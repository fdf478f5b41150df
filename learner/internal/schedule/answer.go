package schedule

import (
	"slices"
	"time"
)

// Awaited returns the ticket of a copy that this actor was given and has not
// answered. Accept or Refuse must follow if it is found.
func (s *Scheduler) Awaited(name string, serial uint64) (key Key, found bool) {
	copied, found := s.unanswered[serial]
	return copied.Key, found && copied.Actor == name
}

func (s *Scheduler) answered(serial uint64) issue {
	copied := s.unanswered[serial]
	delete(s.unanswered, serial)
	s.Outstanding--
	return copied
}

// Accept takes a valid result, and reports whether it is its ticket's first.
func (s *Scheduler) Accept(now time.Duration, serial uint64) (first bool) {
	copied := s.answered(serial)
	took := now - copied.at
	usual := s.usual[copied.Shard]
	if a := s.actors[copied.Actor]; a != nil && serial == copied.Copies[0].Serial {
		a.brisk = took <= copied.work+copied.work/4
		if usual > 0 && took > copied.late {
			a.strike(now, took)
		} else {
			a.strikes = 0
		}
	}

	i, first := s.find(copied.Key)
	if !first {
		s.Duplicate++
		return false
	}
	s.Used++
	s.tickets = slices.Delete(s.tickets, i, i+1)
	took /= time.Duration(len(copied.Copies))
	if usual > 0 { // follow a change, but not one slow result
		took = usual + (min(took, 2*usual)-usual)/4
	}
	s.usual[copied.Shard] = took
	s.longest = max(s.longest, took)
	return true
}

// Timed takes how long an actor says that it worked on so many tickets. The time from issue to
// result cannot tell that: on a crowded machine it is mostly the wait for a core, and grows with
// the actors that are woken. An actor may lose its core too, so a longer time counts for little.
func (s *Scheduler) Timed(tickets int, took time.Duration) {
	if tickets == 0 || took <= 0 {
		return
	}
	each := took / time.Duration(tickets)
	if s.effort > 0 {
		each = min(each, s.effort+s.effort/8)
	}
	s.effort = max(each, time.Microsecond)
}

// Refuse takes an invalid result or a failure. It reports whether the ticket is
// hopeless: it has failed several times, and on every actor that is present.
func (s *Scheduler) Refuse(now time.Duration, serial uint64) (hopeless bool) {
	copied := s.answered(serial)
	s.Refused++
	if a := s.actors[copied.Actor]; a != nil {
		a.strike(now, leastLate)
	}
	i, wanted := s.find(copied.Key)
	if !wanted {
		return false
	}
	t := s.tickets[i]
	t.failedBy = append(t.failedBy, copied.Actor)
	for name := range s.actors {
		if !slices.Contains(t.failedBy, name) {
			return false
		}
	}
	return len(t.failedBy) >= minFailures
}

// strike benches an actor from its second fault in a row. One may be bad luck.
func (a *actor) strike(now, took time.Duration) {
	a.strikes++
	if a.strikes > 1 {
		a.benched = now + min(benchFactor*min(took, maxBench)<<min(a.strikes-2, 10), maxBench)
	}
}

// noteSilence notes the tickets that an actor had in hand when it fell silent.
func (s *Scheduler) noteSilence(now time.Duration, a *actor) {
	if a.holds == nil {
		return
	}
	for _, c := range a.holds.Copies {
		if i, found := s.find(c.Key); found && a.holds.at >= s.tickets[i].lost {
			t := s.tickets[i]
			t.lostWith = append(t.lostWith, a.name)
			t.lost = now
		}
	}
}

// Deadly returns a ticket that seems to kill whichever actor takes it.
func (s *Scheduler) Deadly() (key Key, found bool) {
	for _, t := range s.tickets {
		if len(t.lostWith) >= maxLosses {
			return t.Key, true
		}
	}
	return key, false
}
