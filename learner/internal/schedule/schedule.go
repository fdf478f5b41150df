// Package schedule decides which actor gets which ticket, and when a late one
// goes to another. It is a state machine: events and the time go in, and
// assignments come out. It does no I/O, reads no clock, and never sees what is
// in a ticket, so nothing it decides can change a result.
package schedule

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/troupe/troupe/protocol"
)

const (
	lateFactor  = 3                      // a ticket is late at this many times what its shard usually takes,
	leastLate   = 60 * time.Millisecond  // but no sooner than this,
	firstLate   = 2 * time.Second        // or than this while nothing is usual yet
	shortBundle = leastLate / lateFactor // of quick tickets that may go to any actor together,
	longBundle  = 4 * shortBundle        // or to one that has been keeping pace
	leastBundle = 250 * time.Microsecond // of work, for which it pays to wake one more actor,
	mostSlack   = 4 * time.Millisecond   // or up to this if there is Slack
	benchFactor = 16                     // a slow actor sits out this many times what it took, doubling each time
	maxBench    = 5 * time.Minute
	minFailures = 3       // before a ticket is given up
	maxLosses   = 5       // of one actor after another with a ticket in hand, before the same
	remembered  = 1 << 12 // unanswered copies whose results are still welcome
)

// A Key names a ticket.
type Key struct{ Round, Shard int }

func (k Key) compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Round, other.Round), cmp.Compare(k.Shard, other.Shard))
}

// A Copy is one issue of a ticket.
type Copy struct {
	Key
	Serial uint64
}

// An Assignment is the copies that an actor is given at one time.
type Assignment struct {
	Actor  string
	Copies []Copy
	at     time.Duration
	work   time.Duration // what its tickets usually take together, as far as is known
	late   time.Duration // how long after that it is overdue
}

// Counts accounts for every copy: Issued is always the sum of the rest.
type Counts struct {
	Issued      int
	Used        int // the first valid result for its ticket
	Duplicate   int // a later one
	Refused     int // an invalid result, or a failure
	Outstanding int // not answered, whether in hand or lost
}

type issue struct {
	Key
	*Assignment
}

type ticket struct {
	Key
	holders  int         // actors at work on it
	last     *Assignment // that it was in
	failedBy []string
	lostWith []string      // actors that fell silent over it, each given it after the last had
	lost     time.Duration // when that was noticed
}

type actor struct {
	name    string
	heard   time.Duration
	holds   *Assignment
	brisk   bool          // its last assignment took at most a quarter more than is usual
	strikes int           // slow or refused results in a row
	benched time.Duration // until when
}

// A Scheduler is for one goroutine. Its times count from any fixed start.
type Scheduler struct {
	Counts
	Patience time.Duration // before which no ticket is late
	Slack    time.Duration // for which an actor can work on a bundle, and keep nobody waiting

	tickets    []*ticket // that need a result, oldest first
	actors     map[string]*actor
	idle       []*actor              // the last to finish is the first to be asked, while its caches are warm
	unanswered map[uint64]issue      // by serial
	usual      map[int]time.Duration // by shard
	longest    time.Duration         // of those
	effort     time.Duration         // that a ticket takes in an actor, without its journey; 0 until that is known
	homes      map[int]string        // by shard, for those that have one
}

// New returns a scheduler with no tickets and no actors.
func New() *Scheduler {
	return &Scheduler{actors: map[string]*actor{}, unanswered: map[uint64]issue{}, usual: map[int]time.Duration{}, homes: map[int]string{}}
}

func (s *Scheduler) find(key Key) (int, bool) {
	return slices.BinarySearchFunc(s.tickets, key, (*ticket).compare)
}

// Offer adds a ticket that needs a result.
func (s *Scheduler) Offer(key Key) {
	if i, found := s.find(key); !found {
		s.tickets = slices.Insert(s.tickets, i, &ticket{Key: key})
	}
}

// Withdraw forgets a ticket, and what its shard usually takes. A result for it counts as a duplicate.
func (s *Scheduler) Withdraw(key Key) {
	if i, found := s.find(key); found {
		s.tickets = slices.Delete(s.tickets, i, i+1)
	}
	delete(s.usual, key.Shard)
}

// Actors returns how many actors are present.
func (s *Scheduler) Actors() int { return len(s.actors) }

// Work returns what one ticket of each shard usually takes, together.
func (s *Scheduler) Work() (sum time.Duration) {
	for _, usual := range s.usual {
		sum += usual
	}
	return sum
}

// Heard takes an actor's report: the serial of the last ticket that it
// received, and whether it is still at work on that.
func (s *Scheduler) Heard(now time.Duration, name string, serial uint64, busy bool) {
	a := s.actors[name]
	if a == nil {
		a = &actor{name: name}
		s.actors[name] = a
		for _, t := range s.tickets { // if it was only out of reach, no ticket killed it
			t.lostWith = slices.DeleteFunc(t.lostWith, func(lost string) bool { return lost == name })
		}
		if busy { // it was taken for gone, and its ticket went to another
			a.holds = &Assignment{Copies: []Copy{{Key: Key{Round: -1}, Serial: serial}}, at: now}
		} else {
			s.idle = append(s.idle, a)
		}
	}
	a.heard = now
	// A report from before the ticket reached the actor may still be on its way.
	if !busy && a.holds != nil && (serial >= a.holds.Copies[0].Serial || now-a.holds.at > 2*protocol.Heartbeat) {
		s.release(a)
		s.idle = append(s.idle, a)
	}
}

func (s *Scheduler) release(a *actor) {
	for _, c := range a.holds.Copies {
		if i, found := s.find(c.Key); found {
			s.tickets[i].holders--
		}
	}
	a.holds = nil
}

// Expire forgets the actors that have fallen silent, and returns their names.
func (s *Scheduler) Expire(now time.Duration) (gone []string) {
	for name, a := range s.actors {
		if now-a.heard > protocol.Silence {
			s.noteSilence(now, a)
			s.Forget(name)
			gone = append(gone, name)
		}
	}
	return gone
}

// Forget removes an actor, and frees its tickets.
func (s *Scheduler) Forget(name string) {
	if a := s.actors[name]; a != nil && a.holds != nil {
		s.release(a)
	}
	delete(s.actors, name)
	maps.DeleteFunc(s.homes, func(_ int, home string) bool { return home == name })
	s.idle = slices.DeleteFunc(s.idle, func(a *actor) bool { return a.name == name })
}

// Assign gives idle actors the oldest tickets that nobody holds or that are late.
// Quick tickets go in bundles, of at most each actor's share, unless that is too little
// work to be worth a message. Those with a home wait for it.
func (s *Scheduler) Assign(now time.Duration) (assignments []*Assignment) {
	assignments = s.assignHomes(now)
	var bundle *Assignment
	var room time.Duration // left in it
	for _, t := range s.tickets {
		if len(s.idle) == 0 && room <= 0 {
			break
		}
		if t.holders > 0 && now-t.last.at < max(s.late(t.Shard), lateFactor*t.last.work)<<min(t.holders-1, 10) {
			continue
		}
		if s.home(now, t) != nil {
			continue
		}
		usual := cmp.Or(s.usual[t.Shard], firstLate)
		if len(t.lostWith) > 0 { // it goes alone, so that no other is blamed
			usual = firstLate
		}
		if usual > room || len(t.failedBy) > 0 || s.hasShare(bundle) {
			a := s.choose(now, t)
			if a == nil {
				continue
			}
			bundle = &Assignment{Actor: a.name, at: now, late: s.late(t.Shard)}
			room = shortBundle
			if a.brisk {
				room = longBundle
			}
			a.holds = bundle
			assignments = append(assignments, bundle)
		}
		room -= usual
		s.issue(t, bundle)
	}
	return assignments
}

// hasShare reports whether the tickets that are left should go to other actors.
func (s *Scheduler) hasShare(bundle *Assignment) bool {
	count := len(bundle.Copies)
	if s.effort > 0 && time.Duration(count)*s.effort < min(max(leastBundle, s.Slack), mostSlack) {
		return false
	}
	return count*len(s.actors) >= len(s.tickets)
}

func (s *Scheduler) issue(t *ticket, to *Assignment) {
	s.Issued++
	s.Outstanding++
	serial := uint64(s.Issued)
	t.holders++
	t.last = to
	to.work += s.usual[t.Shard]
	to.late = max(to.late, lateFactor*to.work)
	to.Copies = append(to.Copies, Copy{Key: t.Key, Serial: serial})
	s.unanswered[serial] = issue{Key: t.Key, Assignment: to}
	if old, ok := s.unanswered[serial-remembered]; ok {
		if a := s.actors[old.Actor]; a == nil || a.holds != old.Assignment {
			delete(s.unanswered, serial-remembered)
		}
	}
}

func (s *Scheduler) late(shard int) time.Duration {
	if usual := cmp.Or(s.usual[shard], s.longest); usual > 0 {
		return max(lateFactor*usual, leastLate, s.Patience)
	}
	return max(firstLate, s.Patience)
}

// choose takes the idle actor for a ticket, or returns nil. One that is
// benched, or has failed the ticket, serves only if no better one is present
// and keeping up.
func (s *Scheduler) choose(now time.Duration, t *ticket) *actor {
	if len(s.idle) == 0 {
		return nil
	}
	rank := func(a *actor) int {
		switch {
		case slices.Contains(t.failedBy, a.name):
			return 2
		case now < a.benched:
			return 1
		}
		return 0
	}
	best := len(s.idle) - 1
	for i := best - 1; i >= 0 && rank(s.idle[best]) > 0; i-- {
		if rank(s.idle[i]) < rank(s.idle[best]) {
			best = i
		}
	}
	if worth := rank(s.idle[best]); worth > 0 {
		for _, a := range s.actors {
			if rank(a) < worth && a.holds != nil && now-a.holds.at < a.holds.late {
				return nil
			}
		}
	}
	chosen := s.idle[best]
	s.idle = slices.Delete(s.idle, best, best+1)
	return chosen
}
