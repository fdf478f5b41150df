// Package supervisor keeps a learner's local actor processes running, and never leaves
// one behind. It knows nothing of what they do.
package supervisor

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
)

const (
	maxCrashes = 5 // of one member in a row, each within stable of its start
	stable     = time.Minute
)

// Start runs n copies of this program with the given arguments, and restarts any
// that end. Each gets the briefing through Briefing, so that no secret in it
// shows in a process list. If one keeps crashing, fail is called with its last
// words. Stop returns once all have gone, with the cause of the last restart.
func Start(n int, args []string, briefing any, log hclog.Logger, fail func(error)) (stop func() (cause string)) {
	ctx, cancel := context.WithCancel(context.Background())
	var members sync.WaitGroup
	var last atomic.Value
	for range n {
		members.Go(func() {
			if err := supervise(ctx, args, briefing, log, &last); err != nil {
				fail(err)
			}
		})
	}
	return func() string {
		cancel()
		members.Wait()
		cause, _ := last.Load().(string)
		return cause
	}
}

func supervise(ctx context.Context, args []string, briefing any, log hclog.Logger, last *atomic.Value) error {
	runtime.LockOSThread() // Linux ties a child's life to the thread that started it
	for crashes := 0; ; {
		start := time.Now()
		words := new(firstLine)
		err := run(ctx, args, briefing, words)
		exit, exited := errors.AsType[*exec.ExitError](err)
		switch {
		case ctx.Err() != nil: // it was told to go, and the select below returns
		case err != nil && !exited:
			return fmt.Errorf("cannot start an actor: %w", err)
		case err == nil || wasKilled(exit, words) || time.Since(start) > stable: // it was stopped from outside, or has done well
			crashes = 0
		default:
			crashes++
			if crashes == maxCrashes {
				return fmt.Errorf("an actor keeps crashing: %s", words)
			}
		}
		select {
		case <-time.After(100 * time.Millisecond << crashes):
			cause := strings.TrimSpace(fmt.Sprint(cmp.Or(err, errors.New("it stopped")), " ", words))
			last.Store(cause)
			log.Warn("restarting an actor", "cause", cause)
		case <-ctx.Done():
			return nil
		}
	}
}

// wasKilled reports whether a process was ended from outside. Windows has no signals to tell
// that by: a process that is ended there exits with 1, without a word.
func wasKilled(exit *exec.ExitError, words *firstLine) bool {
	return !exit.Exited() || runtime.GOOS == "windows" && exit.ExitCode() == 1 && words.String() == ""
}

func run(ctx context.Context, args []string, briefing any, stderr io.Writer) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
	cmd.Stderr = stderr
	cmd.SysProcAttr = attributes()
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = json.NewEncoder(lifeline).Encode(briefing) // if it has already gone, Wait says why
	return cmd.Wait()
}

// Briefing is a member's side of Start. It reads the briefing into a pointer,
// and makes the process exit as soon as its parent has, however that came about.
func Briefing(pointer any) error {
	lifeline := bufio.NewReader(os.Stdin)
	if err := json.NewDecoder(lifeline).Decode(pointer); err != nil {
		return fmt.Errorf("no briefing from a learner: %w", err)
	}
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		os.Exit(0)
	}()
	return nil
}

// firstLine keeps the start of what a process writes, which is where Go puts the
// cause of a crash.
type firstLine struct{ text []byte }

func (f *firstLine) Write(p []byte) (int, error) {
	f.text = append(f.text, p[:min(len(p), 1000-len(f.text))]...)
	return len(p), nil
}

func (f *firstLine) String() string {
	line, _, _ := strings.Cut(string(f.text), "\n")
	return line
}
