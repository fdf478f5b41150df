package learner

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"time"

	"github.com/troupe/troupe/learner/internal/schedule"
	"github.com/troupe/troupe/protocol"
)

// ErrDeadly ends a job whose ticket crashes actors too hard for them to say why.
var ErrDeadly = errors.New("one actor after another has died with this ticket in hand")

// shards is the dispatcher of a job whose tickets any actor can do.
type shards[T any] struct {
	scheduled
	read     func(Origin, []byte) (T, error)
	complete chan<- *round[T]

	ledger    *ledger[T]
	unsent    map[string]int          // by actor: the first version of the parameters that it has not been sent
	working   map[string]bool         // actors that were given tickets since the last version
	digests   map[schedule.Key]digest // of recent results, to compare with their duplicates
	published time.Duration           // when the last version was
}

type digest struct {
	actor string
	sum   uint32
}

func newShards[T any](g *gate, plan Plan, at position, read func(Origin, []byte) (T, error), complete chan<- *round[T]) *shards[T] {
	d := &shards[T]{
		scheduled: newScheduled(g),
		read:      read,
		complete:  complete,
		ledger:    newLedger[T](plan, at),
		unsent:    map[string]int{},
		working:   map[string]bool{},
		digests:   map[schedule.Key]digest{},
	}
	d.offerAll()
	return d
}

func (d *shards[T]) offerAll() {
	for shard := range d.ledger.Shards {
		d.ledger.offer(d.scheduler, shard)
	}
}

// publish hands out the tickets that use the newest parameters. It broadcasts those if most
// actors are at work. Otherwise they go with the tickets, and idle actors are left asleep.
func (d *shards[T]) publish(now time.Duration, at position) Status {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ledger.at = at
	if d.ledger.Lag > 0 { // these tickets are not needed until the learner has done another round
		d.scheduler.Slack = (now - d.published) / 2
	}
	d.published = now
	needed := at.Round+d.ledger.versions() <= d.ledger.Rounds
	if needed && 2*len(d.working) > d.scheduler.Actors() {
		d.broadcast(at.newest())
	}
	clear(d.working)
	d.offerAll()
	d.assign(now)
	d.work = d.scheduler.Work()
	return d.Status
}

func (d *shards[T]) broadcast(params *protocol.Params) {
	d.order("", protocol.Order{Params: params})
	for actor, version := range d.unsent {
		if version == params.Version {
			d.unsent[actor]++
		}
	}
}

// tick keeps up the heartbeat, and notices late tickets and silent actors.
func (d *shards[T]) tick(now time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.beat(now) && d.listening(now) {
		for _, actor := range d.scheduler.Expire(now) {
			d.forget(actor)
		}
		if key, found := d.scheduler.Deadly(); found {
			d.fail(fmt.Errorf("round %d, shard %d: %w", key.Round, key.Shard, ErrDeadly))
		}
		maps.DeleteFunc(d.digests, func(key schedule.Key, _ digest) bool { return key.Round < d.ledger.at.Round-8 })
	}
	d.assign(now)
}

// forget drops what is known of an actor that the scheduler has let go.
func (d *shards[T]) forget(actor string) {
	delete(d.unsent, actor)
	delete(d.working, actor)
	d.scheduled.forget(actor)
}

func (d *shards[T]) assign(now time.Duration) {
	for _, a := range d.scheduler.Assign(now) {
		var order protocol.Order
		for _, c := range a.Copies {
			if c.Serial == 1 {
				d.firstTicket = now
			}
			ticket := d.ledger.ticket(c.Shard)
			ticket.Serial = c.Serial
			order.Tickets = append(order.Tickets, ticket)
		}
		d.working[a.Actor] = true
		d.supply(a.Actor, order.Tickets)
		d.order(a.Actor, order)
	}
	d.Counts = d.scheduler.Counts
	d.Actors = d.scheduler.Actors()
}

// supply sends an actor what it lacks for some tickets. Each part has an order of
// its own, since together they might be too large for one.
func (d *shards[T]) supply(actor string, tickets []protocol.Ticket) {
	for _, params := range d.ledger.at.versions() {
		if params.Version >= d.unsent[actor] {
			d.order(actor, protocol.Order{Params: &params})
			d.unsent[actor] = params.Version + 1
		}
	}
	for _, t := range tickets {
		if t.Input != protocol.NoInput && !slices.Contains(d.inputs[actor], t.Input) {
			d.order(actor, protocol.Order{Input: &protocol.Input{Number: t.Input, Data: d.ledger.Inputs.Data(t.Input)}})
		}
	}
}

func (d *shards[T]) receive(now time.Duration, actor string, data []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	report := d.admit(now, actor, data, false)
	if report == nil {
		return
	}
	d.scheduler.Timed(len(report.Answers), report.Took)
	if report.LacksParams {
		delete(d.unsent, actor)
	}
	d.takeReport(now, actor, report, d)
}

// settle takes a ticket's result or failure.
func (d *shards[T]) settle(now time.Duration, actor string, key schedule.Key, answer protocol.Answer) {
	result, err := open(answer, Origin{Round: key.Round, Shard: key.Shard}, d.read)
	if want := d.ledger.version(key.Round); err == nil && !d.ledger.Async && answer.Version != want {
		err = fmt.Errorf("it is from version %d of the parameters, not %d", answer.Version, want)
	}
	if err != nil {
		d.log.Warn("refused a result", "actor", actor, "round", key.Round, "shard", key.Shard, "cause", err)
		if d.scheduler.Refuse(now, answer.Serial) {
			d.fail(fmt.Errorf("round %d, shard %d fails on every actor: %w", key.Round, key.Shard, err))
		}
		return
	}

	sum := crc32.Update(crc32.ChecksumIEEE(answer.Result.Data), crc32.IEEETable, answer.Result.Snapshot)
	if !d.scheduler.Accept(now, answer.Serial) {
		if first, ok := d.digests[key]; ok && first.sum != sum {
			d.log.Warn("two results for one ticket differ, so this run may not be reproducible",
				"round", key.Round, "shard", key.Shard, "actor", first.actor, "other", actor)
		}
		return
	}
	if answer.Result.Warm {
		d.scheduler.Keep(key.Shard, actor)
	}
	d.roll.credit(actor)
	if !d.ledger.Async {
		d.digests[key] = digest{actor: actor, sum: sum}
	}
	if r := d.ledger.enter(key, answer.Version, result, answer.Result.Snapshot); r != nil {
		d.complete <- r
	} else if d.ledger.Async {
		d.Stale++
	}
	d.ledger.offer(d.scheduler, key.Shard)
}
