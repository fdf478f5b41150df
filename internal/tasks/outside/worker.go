package outside

import (
	"context"
	"fmt"
	"io"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/sim/external"
	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/protocol"
)

type spec struct {
	Simulator   vecenv.Description
	Settings    ppo.Settings
	Seed        uint64
	FreeRunning bool
	Vector      bool

	known *protocol.Result // only in the learner: what its own program gave for the known ticket
}

// Worker implements task.Spec.
func (s *spec) Worker() (actor.Worker, error) {
	if err := validate.First(s.Settings.Check(), s.Simulator.Check()); err != nil {
		return nil, err
	}
	if s.known != nil {
		return answered{result: s.known}, nil
	}
	return &worker{spec: s}, nil
}

// try gives the learner's program the known ticket, and then rehearses it. The ticket
// comes first, as it does for an actor's program.
func (s *spec) try(set *external.Set) (err error) {
	w := &worker{spec: s}
	if err := w.play(set); err != nil {
		return err
	}
	s.known, err = w.Do(w.Known())
	switch {
	case err != nil || s.FreeRunning:
		return err
	case s.Vector:
		return w.batches.Rehearse()
	}
	return set.Rehearse()
}

// An answered worker has done the known ticket, which is all that a learner asks of one.
type answered struct{ result *protocol.Result }

func (answered) Known() (*protocol.Ticket, *protocol.Params) { return nil, nil }

func (a answered) Do(*protocol.Ticket, *protocol.Params) (*protocol.Result, error) {
	return a.result, nil
}

// A worker is a task.Dormant.
type worker struct {
	spec    *spec
	set     *external.Set
	batches *external.Batches // with --vector

	// One of each for every ticket that it has done at once.
	shares   []*vecenv.Share
	rollouts []actor.Worker
}

func (w *worker) Launch(program external.Program, stderr io.Writer) error {
	set, err := external.Open(context.Background(), program.For(w.spec.Simulator), stderr)
	if err != nil {
		return err
	}
	if !set.Fits(w.spec.Simulator) || set.Name != w.spec.Simulator.Name {
		_ = set.Close()
		return fmt.Errorf("its simulator is %v, and this actor's is %v", w.spec.Simulator, set.Description)
	}
	err = w.play(set)
	if err != nil {
		_ = set.Close()
	}
	return err
}

func (w *worker) play(set *external.Set) (err error) {
	w.set = set
	if w.spec.Vector {
		w.batches, err = set.Batches()
		if err == nil {
			w.rollouts = []actor.Worker{actor.NewSetRollout(w.batches, w.spec.Settings, w.spec.Seed)}
		}
		return err
	}
	if w.spec.FreeRunning {
		set.RunFree(w.spec.Settings.ShardCount())
	}
	w.grow(1)
	return nil
}

// grow makes room for so many tickets at once.
func (w *worker) grow(tickets int) {
	for len(w.rollouts) < tickets {
		share := &vecenv.Share{Set: w.set}
		w.shares = append(w.shares, share)
		w.rollouts = append(w.rollouts, actor.NewSetRollout(share, w.spec.Settings, w.spec.Seed))
	}
}

func (w *worker) Close() error { return w.set.Close() }

// Known is an empty ticket for a simulator that runs free, which cannot be asked for the learner's bits.
func (w *worker) Known() (*protocol.Ticket, *protocol.Params) {
	if w.spec.FreeRunning {
		return nil, nil
	}
	return w.rollouts[0].Known()
}

func (w *worker) Do(ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	if ticket == nil {
		return new(protocol.Result), nil
	}
	return w.do(w.rollouts[0], ticket, params)
}

func (w *worker) do(rollout actor.Worker, ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	result, err := rollout.Do(ticket, params)
	if err != nil {
		return nil, err
	}
	result.Warm = w.set.Replays() // the copies stay where they are, and any other actor would have to replay them
	return result, nil
}

// DoAll implements actor.Bundler: each request to the program has a step of every ticket's copies.
func (w *worker) DoAll(tickets []*protocol.Ticket, params []*protocol.Params) (_ []*protocol.Result, err error) {
	results := make([]*protocol.Result, len(tickets))
	if w.spec.FreeRunning || w.spec.Vector { // where all the shards have the same copies, or a request is for one
		for i := 0; i < len(tickets) && err == nil; i++ {
			results[i], err = w.Do(tickets[i], params[i])
		}
		return results, err
	}
	w.grow(len(tickets))
	err = vecenv.Together(w.shares[:len(tickets)], func(i int) (err error) {
		results[i], err = w.do(w.rollouts[i], tickets[i], params[i])
		return err
	})
	return results, err
}
