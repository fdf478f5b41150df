package schedule

import (
	"slices"
	"time"
)

// A shard may have a home: the actor that did its last ticket, and keeps what makes the next
// one cheap. Its tickets wait for that actor, unless that fails, is late or has too much to do.

// slowHome is how many times as long a home must take over its shards as another actor would,
// before it loses one that is within its share. Less may be noise, and each move is paid for.
const slowHome = 1.5

// Keep makes an actor the home of a shard.
func (s *Scheduler) Keep(shard int, name string) {
	if s.actors[name] != nil {
		s.homes[shard] = name
	}
}

// A load is the shards that an actor is home to.
type load struct {
	shards int
	work   time.Duration // that one ticket of each usually takes, together
}

func (s *Scheduler) loads() map[string]load {
	loads := map[string]load{}
	for shard, name := range s.homes {
		loads[name] = load{shards: loads[name].shards + 1, work: loads[name].work + s.usual[shard]}
	}
	return loads
}

// home returns the actor that a ticket should wait for, or nil.
func (s *Scheduler) home(now time.Duration, t *ticket) *actor {
	a := s.actors[s.homes[t.Shard]]
	if a == nil || t.holders > 0 || len(t.failedBy)+len(t.lostWith) > 0 || now < a.benched {
		return nil
	}
	if a.holds != nil && now-a.holds.at >= a.holds.late {
		return nil
	}
	return a
}

// rehome moves shards whose tickets wait for a busy actor to an idle one that has less to do.
func (s *Scheduler) rehome(now time.Duration) {
	if len(s.homes) == 0 || len(s.idle) == 0 {
		return
	}
	loads := s.loads()
	var pace time.Duration // of the quickest home, for an actor that is home to none
	for _, l := range loads {
		if each := l.work / time.Duration(l.shards); pace == 0 || each < pace {
			pace = each
		}
	}
	for _, t := range slices.Backward(s.tickets) { // the home will reach the older ones sooner
		home := s.home(now, t)
		if home == nil {
			continue
		}
		from := loads[home.name]
		for _, a := range s.idle {
			to := loads[a.name]
			after := pace
			if to.shards > 0 {
				after = to.work + to.work/time.Duration(to.shards)
			}
			isUneven := from.shards >= to.shards+2 && from.work > after
			if a == home || now < a.benched || !isUneven && float64(from.work) <= slowHome*float64(after) {
				continue
			}
			s.homes[t.Shard] = a.name
			loads[home.name] = load{shards: from.shards - 1, work: from.work - s.usual[t.Shard]}
			loads[a.name] = load{shards: to.shards + 1, work: after}
			break
		}
	}
}

// assignHomes gives each idle actor the tickets that wait for it.
func (s *Scheduler) assignHomes(now time.Duration) (assignments []*Assignment) {
	s.rehome(now)
	for _, t := range s.tickets {
		a := s.home(now, t)
		if a == nil {
			continue
		}
		if i := slices.Index(s.idle, a); i >= 0 {
			s.idle = slices.Delete(s.idle, i, i+1)
			a.holds = &Assignment{Actor: a.name, at: now, late: s.late(t.Shard)}
			assignments = append(assignments, a.holds)
		} else if !slices.Contains(assignments, a.holds) || a.holds.work+s.usual[t.Shard] > longBundle {
			continue
		}
		s.issue(t, a.holds)
	}
	return assignments
}
