package learner

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/protocol"
)

func hash(parts ...[]byte) []byte {
	sum := sha256.Sum256(bytes.Join(parts, []byte{0}))
	return sum[:8]
}

// work depends on every field of a ticket and its parameters, so any mix-up changes the outcome.
func work(t *protocol.Ticket, params []byte) *protocol.Result {
	data := hash(fmt.Append(nil, t.Round, t.Shard), t.Snapshot, t.InputData, params)
	return &protocol.Result{Data: data, Snapshot: hash(data)}
}

// rotating are Inputs that each shard goes through in turn.
type rotating struct{}

const inputCount = 3

func (rotating) Of(round, shard int) int { return 1 + (round+shard)%inputCount }
func (rotating) Data(input int) []byte   { return fmt.Append(nil, "input ", input) }

// sequential is the outcome of a plan, worked out without tickets or actors.
func sequential(plan Plan) []byte {
	versions := [][]byte{nil}
	snapshots := make([][]byte, plan.Shards)
	for round := range plan.Rounds {
		parts := [][]byte{versions[round]}
		for shard := range snapshots {
			ticket := &protocol.Ticket{Round: round, Shard: shard, Snapshot: snapshots[shard]}
			if plan.Inputs != nil {
				ticket.InputData = plan.Inputs.Data(plan.Inputs.Of(round, shard))
			}
			result := work(ticket, versions[max(0, round-plan.Lag)])
			parts = append(parts, result.Data)
			snapshots[shard] = result.Snapshot
		}
		versions = append(versions, hash(parts...))
	}
	return versions[plan.Rounds]
}

// A world is a dispatcher and model actors, on a network that loses, delays,
// repeats and reorders, all driven by one seed.
type world struct {
	rng        random.Source
	now        time.Duration
	events     []event
	loss       float64
	dispatcher dispatcher
	complete   chan *round[[]byte]
	actors     []*modelActor
	born       int
}

type event struct {
	at time.Duration
	do func()
}

type modelActor struct {
	name   string
	state  protocol.Report
	params map[int][]byte
	inputs map[int][]byte
	pace   time.Duration
	dead   bool
}

func (w *world) after(most time.Duration, do func()) {
	e := event{w.now + time.Duration(w.rng.IntN(int(most))), do}
	i, _ := slices.BinarySearchFunc(w.events, e, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	w.events = slices.Insert(w.events, i, e)
}

func (w *world) transmit(deliver func()) {
	for copies := 0; copies == 0 || w.rng.Float64() < 0.1; copies++ {
		if w.rng.Float64() >= w.loss {
			w.after([]time.Duration{time.Millisecond, 20 * time.Millisecond, 2 * time.Second}[w.rng.IntN(21)/10], deliver)
		}
	}
}

func (w *world) report(a *modelActor) {
	data := encoded(&a.state)
	a.state.Answers = nil
	if !a.dead {
		w.transmit(func() { w.dispatcher.receive(w.now, a.name, data) })
	}
}

func (w *world) hire() *modelActor {
	w.born++
	a := &modelActor{name: fmt.Sprint(w.born), pace: 2 * time.Millisecond << w.rng.IntN(9)}
	var beat func()
	beat = func() {
		w.report(a)
		if !a.dead {
			w.after(2*protocol.Heartbeat, beat)
		}
	}
	beat()
	return a
}

func (w *world) obey(a *modelActor, order *protocol.Order) {
	if order.Job != nil && order.Job.ID != a.state.Job && !a.state.Busy {
		a.state = protocol.Report{Job: order.Job.ID, Probe: []byte("probe")}
		a.params = map[int][]byte{}
		a.inputs = map[int][]byte{}
		w.report(a)
	}
	if order.JobID != a.state.Job {
		return
	}
	if order.Params != nil {
		a.params[order.Params.Version] = order.Params.Data
	}
	if order.Input != nil {
		a.inputs[order.Input.Number] = order.Input.Data
	}
	if len(order.Tickets) > 0 && !a.state.Busy {
		a.state.Serial = order.Tickets[len(order.Tickets)-1].Serial
		a.state.Busy = true
		w.after(a.pace, func() {
			a.state.Busy = false
			a.state.LacksParams = false
			for _, t := range order.Tickets {
				params, has := a.params[t.Version]
				t.InputData = a.inputs[t.Input]
				if !has {
					a.state.LacksParams = true
				} else if t.InputData != nil || t.Input == protocol.NoInput {
					a.state.Answers = append(a.state.Answers, protocol.Answer{Serial: t.Serial, Version: t.Version, Result: work(&t, params)})
				}
			}
			delete(a.inputs, w.rng.IntN(2*inputCount)) // as a full cache would
			a.state.Inputs = slices.Sorted(maps.Keys(a.inputs))
			w.report(a)
		})
	}
}

// start puts a new learner in the world, as a resume does.
func (w *world) start(t *testing.T, plan Plan, at position) {
	d := &gate{job: &protocol.Job{ID: fmt.Sprint(w.rng.Uint64())}, probe: []byte("probe"), runs: []string{""}, log: hclog.NewNullLogger(), offered: map[string]time.Duration{}}
	d.fail = func(err error) { t.Fatal(err) }
	d.send = func(name string, order *protocol.Order) error {
		for _, a := range w.actors {
			if name == "" || name == a.name {
				w.transmit(func() { w.obey(a, order) })
			}
		}
		return nil
	}
	w.complete = make(chan *round[[]byte], plan.Lag+1)
	w.dispatcher = newShards(d, plan, at, func(_ Origin, data []byte) ([]byte, error) {
		if w.rng.Float64() < 0.002 {
			return nil, errors.New("spoilt")
		}
		return data, nil
	}, w.complete)
}

func (w *world) train(t *testing.T, plan Plan) []byte {
	at := position{Params: [][]byte{nil}, Snapshots: make([][]byte, plan.Shards)}
	w.start(t, plan, at)
	for saved := at; at.Round < plan.Rounds; {
		tick := w.now + 50*time.Millisecond
		for len(w.events) > 0 && w.events[0].at <= tick {
			e := w.events[0]
			w.events = w.events[1:]
			w.now = e.at
			e.do()
		}
		w.now = tick
		if w.now > time.Hour {
			t.Fatalf("stuck in round %d", at.Round)
		}
		w.dispatcher.tick(w.now)

		switch chance := w.rng.Float64(); {
		case chance < 0.002:
			at = saved
			w.start(t, plan, at)
		case chance < 0.012:
			i := w.rng.IntN(len(w.actors))
			w.actors[i].dead, w.actors[i] = true, w.hire()
		case chance < 0.1:
			saved = at
		case chance < 0.6 && len(w.complete) > 0:
			r := <-w.complete
			at.advance(plan.versions(), hash(append([][]byte{at.Params[len(at.Params)-1]}, r.results...)...), r.snapshots)
			if c := w.dispatcher.publish(w.now, at); c.Issued != c.Used+c.Duplicate+c.Refused+c.Outstanding || c.Outstanding < 0 {
				t.Fatalf("tickets are unaccounted for: %+v", c)
			}
		}
	}
	return at.Params[len(at.Params)-1]
}

func TestEveryFaultScheduleHasTheSameOutcome(t *testing.T) {
	schedules := 10_000
	if testing.Short() {
		schedules = 300
	}
	for seed := range uint64(schedules) {
		w := &world{rng: random.New(seed, "faults")}
		plan := Plan{Rounds: 1 + w.rng.IntN(5), Shards: 1 + w.rng.IntN(4), Lag: w.rng.IntN(2)}
		if seed%2 == 0 {
			plan.Inputs = rotating{}
		}
		w.loss = w.rng.Uniform(0, 0.25)
		for range 1 + w.rng.IntN(5) {
			w.actors = append(w.actors, w.hire())
		}
		if got := w.train(t, plan); !bytes.Equal(got, sequential(plan)) {
			t.Fatalf("seed %d, %+v: another outcome", seed, plan)
		}
	}
}

func TestBadResultsAreRefusedAndCounted(t *testing.T) {
	var serial uint64
	g := &gate{job: &protocol.Job{ID: "job"}, probe: []byte("probe"), runs: []string{""}, log: hclog.NewNullLogger()}
	g.fail = func(error) {}
	g.send = func(_ string, order *protocol.Order) error {
		if len(order.Tickets) > 0 {
			serial = order.Tickets[0].Serial
		}
		return nil
	}
	complete := make(chan *round[int], 1)
	d := newShards(g, Plan{Rounds: 1, Shards: 1}, position{Params: [][]byte{nil}, Snapshots: [][]byte{nil}},
		func(_ Origin, data []byte) (n int, err error) { return n, codec.Unmarshal(data, &n) }, complete)
	report := func(actor string, answers ...protocol.Answer) {
		d.receive(0, actor, encoded(&protocol.Report{Job: "job", Probe: g.probe, Serial: serial, Answers: answers}))
	}
	good := &protocol.Result{Data: codec.Marshal(7)}
	report("_.a")
	d.receive(0, "_.a", []byte{protocol.Version, 0xc1})
	report("_.b", protocol.Answer{Serial: serial, Result: good}) // it is another's ticket
	report("_.a", protocol.Answer{Serial: serial, Version: 1, Result: good})
	report("_.b", protocol.Answer{Serial: serial, Result: &protocol.Result{Data: codec.Marshal("seven")}})
	if s := d.status(); s.Refused != 2 || s.Malformed != 1 || s.Used != 0 || len(complete) > 0 {
		t.Errorf("%+v", s)
	}
}

func TestParametersGoOnlyToActorsAtWork(t *testing.T) {
	g := &gate{job: &protocol.Job{ID: "job"}, probe: []byte("probe"), runs: []string{""}, log: hclog.NewNullLogger()}
	var sent []string
	var last protocol.Ticket
	g.send = func(actor string, order *protocol.Order) error {
		if order.Params != nil {
			sent = append(sent, fmt.Sprint(cmp.Or(actor, "all"), ":", order.Params.Version))
		}
		if len(order.Tickets) > 0 {
			last = order.Tickets[0]
		}
		return nil
	}
	at := position{Params: [][]byte{nil}, Snapshots: [][]byte{nil}}
	complete := make(chan *round[[]byte], 1)
	d := newShards(g, Plan{Rounds: 9, Shards: 1}, at, func(_ Origin, data []byte) ([]byte, error) { return data, nil }, complete)
	report := func(actor string, answers ...protocol.Answer) {
		d.receive(0, actor, encoded(&protocol.Report{Job: "job", Probe: g.probe, Serial: last.Serial, Answers: answers}))
	}
	playRound := func() {
		report("_.a", protocol.Answer{Serial: last.Serial, Version: last.Version, Result: work(&last, nil)})
		at.advance(1, nil, (<-complete).snapshots)
		d.publish(0, at)
	}
	report("_.a")
	playRound()
	report("_.b")
	report("_.c")
	playRound()
	playRound()
	if want := []string{"_.a:0", "all:1", "_.a:2", "_.a:3"}; !slices.Equal(sent, want) {
		t.Errorf("sent %v, want %v", sent, want)
	}
}

func encoded[M protocol.Report | protocol.Order](message *M) (data []byte) {
	_ = protocol.Encode(message, func(lent []byte) error {
		data = append(data, lent...)
		return nil
	})
	return data
}
