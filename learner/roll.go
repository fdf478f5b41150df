package learner

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe/protocol"
)

// An Actor is one that is at work on the current job.
type Actor struct {
	Name      string  // its site's, or else the word that is new with each process
	Results   int     // that were used
	PerSecond float64 // of those, lately
}

// rateWindow is the least time that a rate covers, once an actor has been there so long. The most is twice that.
const rateWindow = 5 * time.Second

// A roll counts what each actor has done. It is only for show, and decides nothing.
type roll struct{ of map[string]*tally }

type tally struct {
	heard        time.Duration
	results      int
	older, newer mark
}

type mark struct {
	at      time.Duration
	results int
}

func (r *roll) hear(now time.Duration, actor string, leaving bool) {
	if r.of == nil {
		r.of = map[string]*tally{}
	}
	t := r.of[actor]
	switch {
	case leaving:
		delete(r.of, actor)
	case t == nil:
		r.of[actor] = &tally{heard: now, older: mark{at: now}, newer: mark{at: now}}
	default:
		if t.heard-t.newer.at >= rateWindow { // by the last report, all of whose results have been counted
			t.older = t.newer
			t.newer = mark{at: t.heard, results: t.results}
		}
		t.heard = now
	}
}

func (r *roll) credit(actor string) {
	if t := r.of[actor]; t != nil {
		t.results++
	}
}

func (r *roll) expire(now time.Duration) {
	for actor, t := range r.of {
		if now-t.heard > protocol.Silence {
			delete(r.of, actor)
		}
	}
}

func (r *roll) actors() (actors []Actor) {
	for actor, t := range r.of {
		_, process, _ := strings.Cut(actor, ".")
		a := Actor{Name: cmp.Or(protocol.Site(actor), process), Results: t.results}
		if t.heard > t.older.at {
			a.PerSecond = float64(t.results-t.older.results) / (t.heard - t.older.at).Seconds()
		}
		actors = append(actors, a)
	}
	slices.SortFunc(actors, func(a, b Actor) int { return strings.Compare(a.Name, b.Name) })
	return actors
}

// Actors returns those of the job that is running, if one is. It may be called from any goroutine.
func (l *Learner) Actors() []Actor {
	g := l.gate.Load()
	if g == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.roll.actors()
}
