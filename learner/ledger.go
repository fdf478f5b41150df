package learner

import (
	"github.com/troupe/troupe/learner/internal/schedule"
	"github.com/troupe/troupe/protocol"
)

// A position is where a job stands between two updates: with the method's
// state, it is all that the rest of the job depends on.
type position struct {
	Round     int      // the first that has not been learnt from
	Params    [][]byte // the versions that tickets may still use, up to version Round
	Snapshots [][]byte // each shard's, at the start of Round
}

func (p *position) advance(versions int, params []byte, snapshots [][]byte) {
	p.Round++
	p.Params = append(p.Params[max(0, len(p.Params)+1-versions):len(p.Params):len(p.Params)], params)
	p.Snapshots = snapshots
}

// newest returns the parameters that have learnt from every round so far.
func (p *position) newest() *protocol.Params {
	return &protocol.Params{Version: p.Round, Data: p.Params[len(p.Params)-1]}
}

// versions returns the live parameters, oldest first.
func (p *position) versions() (live []protocol.Params) {
	for i, data := range p.Params {
		live = append(live, protocol.Params{Version: p.Round + 1 - len(p.Params) + i, Data: data})
	}
	return live
}

// A round collects one result from each shard.
type round[T any] struct {
	results   []T
	snapshots [][]byte
	missing   int
}

// A ledger knows which tickets exist, and sorts their results into rounds. Each
// shard runs ahead on its own, as far as the parameters allow.
type ledger[T any] struct {
	Plan
	at      position
	tickets []protocol.Ticket // each shard's next
	offered []bool            // whether that has been offered
	rounds  map[int]*round[T]
	entered int // if Async: the rounds that are complete
}

func newLedger[T any](plan Plan, at position) *ledger[T] {
	l := &ledger[T]{
		Plan:    plan,
		at:      at,
		tickets: make([]protocol.Ticket, plan.Shards),
		offered: make([]bool, plan.Shards),
		rounds:  map[int]*round[T]{},
		entered: at.Round,
	}
	for shard, snapshot := range at.Snapshots {
		l.move(shard, at.Round, snapshot)
	}
	return l
}

// version is that of the parameters which a round uses, unless Async.
func (l *ledger[T]) version(round int) int { return max(0, round-l.Lag) }

func (l *ledger[T]) move(shard, round int, snapshot []byte) {
	l.tickets[shard] = protocol.Ticket{Round: round, Shard: shard, Version: l.version(round), Snapshot: snapshot}
	l.offered[shard] = false
}

// ticket returns a shard's next ticket.
func (l *ledger[T]) ticket(shard int) protocol.Ticket {
	t := l.tickets[shard]
	if l.Async {
		t.Version = l.at.Round
	}
	if l.Inputs != nil {
		t.Input = l.Inputs.Of(t.Round, shard)
	}
	return t
}

// offer gives the scheduler a shard's next ticket, if it is needed and its parameters exist.
func (l *ledger[T]) offer(s *schedule.Scheduler, shard int) {
	t := l.tickets[shard]
	ready := t.Round < l.Rounds && t.Version <= l.at.Round
	if l.Async {
		ready = l.entered < l.Rounds && l.entered-l.at.Round <= l.Lag
	}
	if ready && !l.offered[shard] {
		l.offered[shard] = true
		s.Offer(schedule.Key{Round: t.Round, Shard: shard})
	}
}

// enterAsync takes a ticket's one result, and returns it as a round unless it is too old.
func (l *ledger[T]) enterAsync(key schedule.Key, version int, result T, snapshot []byte) *round[T] {
	l.move(key.Shard, key.Round+1, snapshot)
	if l.entered-min(version, l.at.Round) > l.Lag || l.entered == l.Rounds {
		return nil
	}
	l.entered++
	r := &round[T]{results: []T{result}}
	for _, t := range l.tickets {
		r.snapshots = append(r.snapshots, t.Snapshot)
	}
	return r
}

// enter takes a ticket's one result, and returns its round if that is now complete.
func (l *ledger[T]) enter(key schedule.Key, version int, result T, snapshot []byte) *round[T] {
	if l.Async {
		return l.enterAsync(key, version, result, snapshot)
	}
	r := l.rounds[key.Round]
	if r == nil {
		r = &round[T]{results: make([]T, l.Shards), snapshots: make([][]byte, l.Shards), missing: l.Shards}
		l.rounds[key.Round] = r
	}
	r.results[key.Shard] = result
	r.snapshots[key.Shard] = snapshot
	l.move(key.Shard, key.Round+1, snapshot)
	r.missing--
	if r.missing > 0 {
		return nil
	}
	delete(l.rounds, key.Round)
	return r
}
