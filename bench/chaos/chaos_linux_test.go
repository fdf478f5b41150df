// Package chaos breaks runs of real processes, and requires the weights of an
// undisturbed one. "task chaos" runs the full form.
package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/bench/waiting"
	"github.com/troupe/troupe/internal/base/atomicfile"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/protocol"
)

var full = flag.Bool("full", false, "run longer, and kill the learner 50 times")

// fatal is the environment variable that makes one ticket end its actor's process.
const fatal = "CHAOS_FATAL"

type doomed struct{ actor.Worker }

func (d doomed) Do(ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	if ticket.Round == 2 && ticket.Shard == 1 {
		go panic("the simulator's own words") // which nothing can recover
		select {}
	}
	return d.Worker.Do(ticket, params)
}

func TestMain(m *testing.M) {
	if build := waiting.Task.Workers["waiting"]; os.Getenv(fatal) != "" {
		waiting.Task.Workers = task.Workers{"waiting": func(spec []byte) (actor.Worker, error) {
			worker, err := build(spec)
			return doomed{worker}, err
		}}
	}
	_ = flag.Set("test.parallel", "8") // they spend their time waiting
	commandtest.Main(m, waiting.Task)
}

func scaled(short, long int) int {
	if *full {
		return long
	}
	return short
}

func rounds() int { return scaled(100, 600) }

// train takes 20 ms a round with four actors.
func train() string {
	return fmt.Sprintf("learner --json --envs 4 --shards 4 --steps %d --pause 5ms --out run --resume-if-exists ", 16*rounds())
}

var undisturbed struct {
	sync.Once
	weights string
}

// A trial is a shell in which a run must end with the undisturbed weights.
type trial struct {
	*commandtest.Shell
	actors []*commandtest.Process
}

func newTrial(t *testing.T) *trial {
	undisturbed.Do(func() { undisturbed.weights = commandtest.New(t).Start(train() + "--pause 0").Results().Weights })
	t.Parallel()
	return &trial{Shell: commandtest.New(t)}
}

// hire starts an actor for each command line, and returns once the run is under way.
func (t *trial) hire(lines ...string) {
	for _, line := range lines {
		a := t.Start(line)
		a.Says("joined")
		_ = a.Process.Signal(syscall.SIGSTOP) // so that the run cannot end while the others start
		t.actors = append(t.actors, a)
	}
	for _, a := range t.actors {
		_ = a.Process.Signal(syscall.SIGCONT)
	}
	t.advance()
}

// embedded starts a learner with its own server, and four remote actors.
func (t *trial) embedded() *commandtest.Process {
	learner := t.Start(train() + "--workers 0")
	line := learner.Says(`actor --nats .*\n`)
	t.hire(line, line, line, line)
	return learner
}

func (t *trial) done() int { return t.Rounds("run") }

// advance waits for a few more rounds, and requires that some are left for a fault to fall in.
func (t *trial) advance() {
	t.Helper()
	t.AwaitRounds("run", min(t.done()+3, rounds()))
	if t.done() == rounds() {
		t.Fatal("the run was over too soon")
	}
}

func (t *trial) finish(learner *commandtest.Process) {
	t.Helper()
	if learner.Results().Weights != undisturbed.weights || t.done() != rounds() {
		t.Errorf("other weights, or %d lines of metrics:\n%s", t.done(), learner.Log())
	}
}

func TestHalfTheActorsKilled(test *testing.T) {
	t := newTrial(test)
	learner := t.embedded()
	t.actors[0].Kill()
	t.actors[1].Kill()
	t.finish(learner)
}

func TestOneActorFrozenAndOneTerminated(test *testing.T) {
	t := newTrial(test)
	learner := t.embedded()
	_ = t.actors[0].Process.Signal(syscall.SIGSTOP)
	_ = t.actors[1].Process.Signal(syscall.SIGTERM)
	t.actors[1].Output()
	t.finish(learner)
}

func TestNATSRestarted(test *testing.T) {
	t := newTrial(test)
	server, port := t.Server("")
	line := "actor --nats 127.0.0.1:" + port
	learner := t.Start(train() + "--workers 0 --nats 127.0.0.1:" + port)
	t.hire(line, line, line, line)
	server.Kill()
	time.Sleep(time.Duration(scaled(1, 8)) * protocol.Heartbeat) // in full, for longer than a Silence
	t.Server("--port " + port)
	t.finish(learner)
}

func TestOneOfThreeNATSNodesLost(test *testing.T) {
	t := newTrial(test)
	var nodes []*commandtest.Process
	var urls []string
	routes := ""
	for i := range 3 {
		t.Write("node.conf", "cluster { name: chaos, listen: \"127.0.0.1:-1\", routes: ["+routes+"] }")
		node, port := t.Server(fmt.Sprint("--config node.conf --name node", i))
		nodes = append(nodes, node)
		urls = append(urls, "127.0.0.1:"+port)
		routes += `"nats://` + node.Says(`route connections on (\S+)\n`) + `", `
	}
	// Each is told of one node, and must find the others.
	learner := t.Start(train() + "--workers 0 --nats " + urls[0])
	t.hire("actor --nats "+urls[0], "actor --nats "+urls[0], "actor --nats "+urls[1], "actor --nats "+urls[2])
	nodes[0].Kill()
	t.finish(learner)
}

func TestTheLearnerKilledAgainAndAgain(test *testing.T) {
	t := newTrial(test)
	learner := t.embedded() // whose actors must outlast every learner
	draft := atomicfile.Draft(t.Path("run/checkpoint"))
	kills := scaled(4, 50)
	midWrite := 0
	drafted := func() bool { _, err := os.Stat(draft); return err == nil }
	for i := range kills {
		switch i % 4 {
		case 0: // at any moment, from its start to its training
			time.Sleep(rand.N(100 * time.Millisecond))
		case 1: // just before, in or after the checkpoint that a signal asks for
			learner.Says("starting")
			t.advance()
			_ = learner.Process.Signal(syscall.SIGTERM)
			time.Sleep(rand.N(2 * time.Millisecond))
		case 2: // in it, where a pipe that nobody reads holds the write up
			learner.Says("starting")
			_ = os.Remove(draft)
			_ = syscall.Mkfifo(draft, 0o666)
			_ = learner.Process.Signal(syscall.SIGTERM)
			t.Await("the save to begin", func() bool { return t.Read("run/checkpoint") == "" })
			learner.Kill()
			_ = os.Remove(draft)
		case 3: // in it, as soon as it is seen
			learner.Says("starting")
			_ = os.Remove(draft)
			t.advance()
			_ = learner.Process.Signal(syscall.SIGTERM)
			for start := time.Now(); !drafted() && time.Since(start) < 20*time.Millisecond; {
				runtime.Gosched()
			}
		}
		learner.Kill()
		if i%4 == 2 || i%4 == 3 && drafted() {
			midWrite++
		}
		learner = t.Start(train() + "--workers 0")
	}
	t.finish(learner)
	for _, a := range t.actors {
		a.Output()
	}
	t.Logf("%d kills, at least %d of them while a checkpoint was being saved", kills, midWrite)
	if drafted() {
		t.Error("a draft was left behind")
	}
}

func TestAFullDiskAndDamagedCheckpoints(test *testing.T) {
	t := newTrial(test)
	line := train() + "--workers 4"
	interrupt := func(before func()) string {
		learner := t.Start(line)
		learner.Says("starting")
		t.advance()
		before()
		_ = learner.Process.Signal(syscall.SIGTERM)
		_ = learner.Wait()
		return learner.Log()
	}
	interrupt(func() {})
	log := interrupt(func() { _ = os.Symlink("/dev/full", atomicfile.Draft(t.Path("run/checkpoint"))) })
	if !strings.Contains(log, "checkpoint: no space left on device; to continue") {
		t.Error(log)
	}
	interrupt(func() {})

	good := t.Read("run/checkpoint.previous")
	t.Write("run/checkpoint", t.Read("run/checkpoint")[:100])
	t.Write("run/checkpoint.previous", good[1:])
	if learner := t.Start(line); learner.Wait() == nil || !strings.Contains(learner.Log(), "damaged, and there is no good one before it") {
		t.Error(learner.Log())
	}
	t.Write("run/checkpoint.previous", good)
	learner := t.Start(line)
	t.finish(learner)
	if !strings.Contains(learner.Log(), "going back to the checkpoint before the last") {
		t.Error(learner.Log())
	}
}

func TestATicketThatKillsItsActorEndsTheRun(test *testing.T) {
	t := newTrial(test)
	t.Env = []string{fatal + "=1"}
	learner := t.Start(train() + fmt.Sprint("--workers ", scaled(1, 16)))
	_ = learner.Wait()
	if _, last, _ := strings.Cut(learner.Log(), "\nlearner: "); !strings.Contains(last, "the simulator's own words") {
		t.Error(learner.Log())
	}
}
