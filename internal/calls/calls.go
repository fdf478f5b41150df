// Package calls lets ordinary code have its heavy work done as tickets. The work is a pure
// Function. The code that calls it may search, branch and run in several goroutines.
//
// The context says where a call is done: on a Runner's actors, or else in this process. The
// bits are the same, since data, arguments and results go through msgpack either way. With a
// Journal no call is done twice, so a run that is resumed just starts its search again.
//
// The package knows nothing of the network, or of any task.
package calls

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/troupe/troupe/internal/base/panics"
	"github.com/troupe/troupe/internal/encoding/codec"
)

// A Function turns data S, which many calls share, and an argument A into a result R.
// Only the exported fields of the three are kept. A call should take from 5 ms to a few seconds.
//
// If *S has the method Open() error, that is called once in each process, before any
// call. It checks the data, and may fill in unexported fields from it.
type Function[S, A, R any] struct {
	Name string // by which actors find it; unique among all tasks

	// Do must depend on nothing but the data and the argument, and must not change the data.
	// Several calls may run at once. It may give up when the context ends.
	Do func(ctx context.Context, shared *S, argument A) (R, error)

	// Check, if set, refuses a result that is not safe to use, such as a list of the wrong length.
	Check func(shared *S, argument A, result R) error

	// Known, if set, returns the argument of a call that takes a millisecond or so, and uses
	// Do's arithmetic. No result is taken from an actor or a journal that differs on it.
	Known func(shared *S) A
}

// A Service is a Function of any types, as an actor sees it.
type Service interface {
	// Serves returns the function's name.
	Serves() string
	// Open decodes the shared data. The probe is the hash of the known call's result, or nil.
	Open(shared []byte) (do Encoded, probe []byte, err error)
}

// Encoded does one call, from an encoded argument to an encoded result.
type Encoded func(ctx context.Context, argument []byte) ([]byte, error)

// Serves implements Service.
func (f *Function[S, A, R]) Serves() string { return f.Name }

// Open implements Service.
func (f *Function[S, A, R]) Open(data []byte) (_ Encoded, probe []byte, err error) {
	defer panics.Recover(&err)
	shared := new(S)
	if err := codec.Unmarshal(data, shared); err != nil {
		return nil, nil, err
	}
	if opener, ok := any(shared).(interface{ Open() error }); ok {
		if err := opener.Open(); err != nil {
			return nil, nil, err
		}
	}
	do := func(ctx context.Context, encoded []byte) (_ []byte, err error) {
		defer panics.Recover(&err)
		var argument A
		if err := codec.Unmarshal(encoded, &argument); err != nil {
			return nil, err
		}
		result, err := f.Do(withoutValues{Context: ctx}, shared, argument)
		if err != nil || ctx.Err() != nil { // a result that was cut short must not be kept
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		return codec.Marshal(&result), nil
	}
	if f.Known == nil {
		return do, nil, nil
	}
	known, err := do(context.Background(), codec.Marshal(f.Known(shared)))
	sum := sha256.Sum256(known)
	return do, sum[:], err
}

// withoutValues is a context as an actor's would be: it has no Runner, Journal or display.
type withoutValues struct{ context.Context }

func (withoutValues) Value(any) any { return nil }

// Bound is a Function with its shared data. Several goroutines may use it at once.
type Bound[S, A, R any] struct {
	function *Function[S, A, R]
	shared   *S
	work     func() (*Work, error)
}

// With binds the function to some data, as that is now. Each actor is sent it once.
func (f *Function[S, A, R]) With(shared *S) *Bound[S, A, R] {
	data := codec.Marshal(shared)
	open := func() (*Work, error) {
		do, probe, err := f.Open(data)
		work := &Work{Function: f.Name, Shared: data, Probe: probe, Do: do}
		work.ID = sha256.Sum256(codec.Marshal(work))
		return work, err
	}
	return &Bound[S, A, R]{function: f, shared: shared, work: sync.OnceValues(open)}
}

// Call returns the result for one argument.
func (b *Bound[S, A, R]) Call(ctx context.Context, argument A) (result R, err error) {
	results, err := b.Map(ctx, []A{argument})
	if err != nil {
		return result, err
	}
	return results[0], nil
}

// Map does a call for each argument, all at once, and returns the results in order.
// Calls start in that order, so the longest should come first.
func (b *Bound[S, A, R]) Map(ctx context.Context, arguments []A) ([]R, error) {
	work, err := b.work()
	if err != nil {
		return nil, err
	}
	env := environmentOf(ctx)
	results := make([]R, len(arguments))
	var calls []Call
	for i, argument := range arguments {
		encoded := codec.Marshal(&argument)
		key := keyOf(work, encoded)
		kept, found := env.journal.find(key)
		if found {
			results[i], err = b.read(argument, kept)
		}
		if found && err == nil {
			env.step()
			continue
		}
		accept := func(data []byte) error {
			result, err := b.read(argument, data)
			if err != nil {
				return err
			}
			results[i] = result
			env.journal.add(key, data)
			env.step()
			return nil
		}
		calls = append(calls, Call{Argument: encoded, Accept: accept})
	}
	if env.runner == nil || len(calls) == 0 {
		err = RunHere(ctx, work, calls)
	} else {
		err = env.runner.Run(ctx, work, calls)
	}
	if err == nil {
		err = env.journal.failure()
	}
	if err != nil {
		return nil, err
	}
	return results, nil
}

func (b *Bound[S, A, R]) read(argument A, data []byte) (result R, err error) {
	if err := codec.Unmarshal(data, &result); err != nil {
		return result, fmt.Errorf("%s: %w", b.function.Name, err)
	}
	if b.function.Check != nil {
		err = b.function.Check(b.shared, argument, result)
	}
	return result, err
}

// Each runs do(0) to do(n − 1), each in a goroutine of its own, and returns the error of the
// first that has one. It is for searches that spend their time waiting for calls.
func Each(n int, do func(i int) error) error {
	errs := make([]error, n)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { errs[i] = do(i) })
	}
	running.Wait()
	return cmp.Or(errs...)
}

// All is Each for stages that differ.
func All(stages ...func() error) error {
	return Each(len(stages), func(i int) error { return stages[i]() })
}
