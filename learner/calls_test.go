package learner

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/broker"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/protocol"
)

type adding = calls.Function[int, int, int]

// adder returns a function that adds its data to its argument, and then calls after.
func adder(after func(argument, sum int) (int, error)) *adding {
	return &adding{
		Name:  "add",
		Do:    func(_ context.Context, shared *int, x int) (int, error) { return after(x, *shared+x) },
		Known: func(*int) int { return knownArgument },
		Check: func(_ *int, _, sum int) error {
			if sum < 0 {
				return errors.New("the sum is negative")
			}
			return nil
		},
	}
}

const knownArgument = 1 << 20

// counting returns an adder that counts its calls.
func counting(done *atomic.Int64) *adding {
	return adder(func(x, sum int) (int, error) {
		if x != knownArgument {
			done.Add(1)
		}
		return sum, nil
	})
}

// hireCaller starts an actor that does both calls and the rig's job.
func (r *rig) hireCaller(ctx context.Context, f calls.Service) {
	config := actor.Config{Access: r.server.LocalActor, Log: hclog.NewNullLogger()}
	config.Build = func(kind string, _ []byte) (actor.Worker, error) {
		if kind == protocol.Calls {
			return actor.NewCaller([]calls.Service{f}), nil
		}
		return new(hashing), nil
	}
	var running sync.WaitGroup
	running.Go(func() { _ = actor.Run(ctx, config) })
	r.Cleanup(running.Wait)
}

func (r *rig) newLearner(staffed bool) *Learner {
	conn, err := broker.Connect(r.server.Learner, hclog.NewNullLogger())
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(conn.Close)
	l, err := New(conn, "run", hclog.NewNullLogger())
	if err != nil {
		r.Fatal(err)
	}
	l.Staffed = staffed
	r.Cleanup(l.Finish)
	return l
}

// search runs 8 chains of 10 dependent calls at once, each chain with data of its own.
func (r *rig) search(l *Learner, f *adding) {
	r.Helper()
	err := calls.Each(8, func(chain int) (err error) {
		add := f.With(&chain)
		var sum int
		for i := 0; i < 10 && err == nil; i++ {
			sum, err = add.Call(calls.On(r.Context(), l, nil), sum)
		}
		if err == nil && sum != 10*chain {
			r.Errorf("chain %d ends with %d", chain, sum)
		}
		return err
	})
	if err != nil {
		r.Fatal(err)
	}
}

func TestActorsDoTheCallsBeforeAndAfterAJob(t *testing.T) {
	r := newRig(t, Plan{Rounds: 3, Shards: 2})
	var here, there atomic.Int64
	for range 3 {
		r.hireCaller(r.Context(), counting(&there))
	}
	l := r.newLearner(true)
	r.search(l, counting(&here))
	if _, err := Train(r.Context(), l, r.job, new(hashing)); err != nil {
		t.Fatal(err)
	}
	r.search(l, counting(&here))
	if here.Load() != 0 || there.Load() < 160 {
		t.Errorf("the learner did %d calls, and the actors %d", here.Load(), there.Load())
	}
	l.Finish()
	r.search(l, counting(&here))
	if here.Load() != 80 {
		t.Errorf("after Finish, the learner did %d calls", here.Load())
	}
}

func TestALearnerWithoutActorsDoesItsOwnCalls(t *testing.T) {
	r := newRig(t, Plan{})
	var here atomic.Int64
	r.search(r.newLearner(false), counting(&here))
	if here.Load() != 80 {
		t.Errorf("it did %d", here.Load())
	}
}

func TestCallsOutliveFaultyActors(t *testing.T) {
	r := newRig(t, Plan{})
	ctx, leave := context.WithCancel(r.Context())
	l := r.newLearner(true)
	r.hireCaller(r.Context(), counting(new(atomic.Int64)))
	for len(l.Actors()) == 0 { // or a call might fail on every actor that is there
		r.search(l, counting(new(atomic.Int64)))
	}
	r.hireCaller(r.Context(), adder(func(_, sum int) (int, error) { return sum + 1, nil })) // another build
	r.hireCaller(r.Context(), adder(func(x, sum int) (int, error) {
		if x == knownArgument {
			return sum, nil
		}
		return -1, nil
	}))
	r.hireCaller(ctx, adder(func(x, sum int) (int, error) {
		if x != knownArgument {
			leave()
			panic("a fault")
		}
		return sum, nil
	}))
	for ctx.Err() == nil {
		r.search(l, counting(new(atomic.Int64)))
	}
	r.search(l, counting(new(atomic.Int64)))
}

func TestACallThatFailsEverywhereEndsOnlyItsOwnMap(t *testing.T) {
	r := newRig(t, Plan{})
	f := adder(func(x, sum int) (int, error) {
		if x == 999 {
			return 0, errors.New("no such setting")
		}
		return sum, nil
	})
	r.hireCaller(r.Context(), f)
	l := r.newLearner(true)
	_, err := f.With(new(int)).Map(calls.On(r.Context(), l, nil), []int{1, 999, 2})
	if err == nil || !strings.Contains(err.Error(), "a call of add fails on every actor: no such setting") {
		t.Errorf("got %v", err)
	}
	r.search(l, f)
}

// oversized is a function whose result no message can hold. It counts its calls.
type oversized struct{ done atomic.Int64 }

func (*oversized) Serves() string { return "oversized" }

func (o *oversized) Open([]byte) (calls.Encoded, []byte, error) { return o.do, nil, nil }

func (o *oversized) do(context.Context, []byte) ([]byte, error) {
	o.done.Add(1)
	return make([]byte, protocol.MaxMessageBytes+1), nil
}

func TestTheLearnerDoesACallThatNoMessageCanHold(t *testing.T) {
	huge := make([]byte, protocol.MaxMessageBytes+1)
	for _, c := range []struct {
		part             string
		shared, argument []byte
		sent             bool
	}{
		{part: "data", shared: huge},
		{part: "argument", argument: huge},
		{part: "result", sent: true},
	} {
		t.Run(c.part, func(t *testing.T) {
			r := newRig(t, Plan{})
			var here, there oversized
			r.hireCaller(r.Context(), &there)
			l := r.newLearner(true)
			var got int
			accept := func(result []byte) error {
				got = len(result)
				return nil
			}
			work := &calls.Work{Function: here.Serves(), Shared: c.shared, Do: here.do}
			if err := l.Run(r.Context(), work, []calls.Call{{Argument: c.argument, Accept: accept}}); err != nil {
				t.Fatal(err)
			}
			if got != len(huge) || here.done.Load() != 1 || (there.done.Load() > 0) != c.sent {
				t.Errorf("the result has %d bytes, after %d calls in the learner and %d in the actor", got, here.done.Load(), there.done.Load())
			}
		})
	}
}
