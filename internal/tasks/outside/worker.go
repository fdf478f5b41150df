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
	w.play(set)
	if s.known, err = w.Do(w.Known()); err != nil || s.FreeRunning {
		return err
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
	spec *spec
	actor.Worker
	io.Closer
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
	w.play(set)
	return nil
}

func (w *worker) play(set *external.Set) {
	w.Worker = actor.NewSetRollout(set, w.spec.Settings, w.spec.Seed)
	w.Closer = set
	if w.spec.FreeRunning {
		set.RunFree(w.spec.Settings.ShardCount())
		w.Worker = unproven{Worker: w.Worker}
	}
	if set.Replays() {
		w.Worker = warm{Worker: w.Worker}
	}
}

// A warm worker's copies stay where each ticket leaves them, and any other actor would have to replay them.
type warm struct{ actor.Worker }

func (w warm) Do(ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	result, err := w.Worker.Do(ticket, params)
	if err != nil {
		return nil, err
	}
	result.Warm = true
	return result, nil
}

// An unproven worker cannot be asked for the learner's bits, so its known ticket is an empty one.
type unproven struct{ actor.Worker }

func (unproven) Known() (*protocol.Ticket, *protocol.Params) { return nil, nil }

func (u unproven) Do(ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	if ticket == nil {
		return new(protocol.Result), nil
	}
	return u.Worker.Do(ticket, params)
}
