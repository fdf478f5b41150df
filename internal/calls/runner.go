package calls

import (
	"cmp"
	"context"

	"github.com/troupe/troupe/internal/base/progress"
	"github.com/troupe/troupe/internal/numeric/parallel"
)

// Work is a Function and its shared data, as they travel to an actor.
type Work struct {
	Function string
	Shared   []byte
	Probe    []byte // what Service.Open must give

	ID [32]byte `msgpack:"-"` // the hash of those
	Do Encoded  `msgpack:"-"` // in this process
}

// A Call is one that has yet to be done.
type Call struct {
	Argument []byte
	// Accept takes a result, or refuses it. It must not be called again once it has taken one.
	Accept func(result []byte) error
}

// A Runner has calls done elsewhere.
type Runner interface {
	// Run returns once each call has accepted a result, or else with an error.
	// It may be called by several goroutines at once.
	Run(ctx context.Context, work *Work, calls []Call) error
}

// RunHere does calls on this process's cores.
func RunHere(ctx context.Context, work *Work, calls []Call) error {
	errs := make([]error, len(calls))
	parallel.For(len(calls), func(i int) {
		if ctx.Err() != nil {
			return
		}
		result, err := work.Do(ctx, calls[i].Argument)
		if err == nil {
			err = calls[i].Accept(result)
		}
		errs[i] = err
	})
	return cmp.Or(context.Cause(ctx), cmp.Or(errs...))
}

// An environment is what a context says of its calls. Any part may be nil.
type environment struct {
	runner  Runner
	journal *Journal
	counter *progress.Counter
}

type environmentKey struct{}

func environmentOf(ctx context.Context) environment {
	env, _ := ctx.Value(environmentKey{}).(environment)
	return env
}

func (e environment) step() {
	if e.counter != nil {
		e.counter.Step()
	}
}

// On returns a context whose calls go to a runner, and whose results are kept in a journal. Either may be nil.
func On(ctx context.Context, runner Runner, journal *Journal) context.Context {
	return context.WithValue(ctx, environmentKey{}, environment{runner: runner, journal: journal})
}

// Show returns a context whose calls count as the progress of a stage, until end is called.
// The total is how many there will be, or 0 if that is not known.
func Show(ctx context.Context, stage string, total int) (_ context.Context, end func()) {
	env := environmentOf(ctx)
	env.counter = progress.Count(ctx, stage, total)
	return context.WithValue(ctx, environmentKey{}, env), env.counter.End
}
