//go:build linux

package waiting

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/internal/base/atomicfile"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/protocol"
)

// Tape is the environment variable that names the folder of a Taped task's tickets.
const Tape = "WAITING_TAPE"

// Taped returns a real task whose actors do each ticket only once. They keep its result and the CPU time that it
// took, and in a later run they wait that long and give the result. The learner and the messages stay real.
func Taped(original task.Task) task.Task {
	taped := original
	taped.Workers = task.Workers{}
	for kind, build := range original.Workers {
		taped.Workers[kind] = func(spec []byte) (actor.Worker, error) {
			worker, err := build(spec)
			return tapedWorker{Worker: worker, job: sha256.Sum256(spec)}, err
		}
	}
	taped.Functions = nil
	for _, function := range original.Functions {
		taped.Functions = append(taped.Functions, tapedService{Service: function})
	}
	return taped
}

type tapedWorker struct {
	actor.Worker
	job [sha256.Size]byte
}

func (w tapedWorker) Do(ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	key := codec.Marshal(w.job, ticket.Round, ticket.Shard, params.Data)
	return once(key, func() (*protocol.Result, error) { return w.Worker.Do(ticket, params) })
}

type tapedService struct{ calls.Service }

func (s tapedService) Open(shared []byte) (calls.Encoded, []byte, error) {
	do, probe, err := s.Service.Open(shared)
	data := sha256.Sum256(shared)
	return func(ctx context.Context, argument []byte) ([]byte, error) {
		return once(codec.Marshal(s.Serves(), data, argument), func() ([]byte, error) { return do(ctx, argument) })
	}, probe, err
}

type take[R any] struct {
	CPU    time.Duration
	Result R
}

func once[R any](key []byte, do func() (R, error)) (R, error) {
	began := time.Now()
	path := filepath.Join(os.Getenv(Tape), fmt.Sprintf("%x", sha256.Sum256(key)))
	var t take[R]
	file, err := os.ReadFile(path)
	if err == nil {
		err = codec.Unmarshal(file, &t)
		wait(began.Add(t.CPU * slowdown()))
		return t.Result, err
	}
	before := cpuTime()
	t.Result, err = do()
	if err != nil {
		return t.Result, err
	}
	t.CPU = cpuTime() - before
	return t.Result, atomicfile.Write(path, codec.Marshal(t), 0o666)
}

// wait is finer than time.Sleep, which may be a millisecond late.
func wait(until time.Time) {
	for left := time.Until(until); left > 0; left = time.Until(until) {
		_ = syscall.Nanosleep(new(syscall.NsecToTimespec(left.Nanoseconds())), nil) // a signal may cut it short
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // which cannot fail
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Recorded returns how many tickets a tape has, and their CPU time.
func Recorded(dir string) (tickets int, cpu time.Duration, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		var t take[any]
		file, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err == nil {
			err = codec.Unmarshal(file, &t)
		}
		if err != nil {
			return 0, 0, err
		}
		cpu += t.CPU
	}
	return len(entries), cpu, err
}
