package usermethod

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/troupe/troupe/internal/base/subprocess"
)

// A program is a child process. What it writes to standard error goes to ours.
type program struct {
	process *subprocess.Process
	surplus func() bool
	timeout time.Duration
	setup   string // the file's path
	asked   int
	text    []byte // the last answer
}

func start(ctx context.Context, m *Method, setup any) (*program, error) {
	file, err := os.CreateTemp("", "troupe-setup-*.json")
	if err != nil {
		return nil, fmt.Errorf("cannot be given its setup: %w", err)
	}
	p := &program{timeout: m.timeout, setup: file.Name()}
	cmd := subprocess.Shell(m.Name)
	cmd.Stderr = os.Stderr
	cmd.Env = append(os.Environ(), "TROUPE_SETUP="+p.setup)
	if err = errors.Join(json.NewEncoder(file).Encode(setup), file.Close()); err != nil {
		err = fmt.Errorf("cannot be given its setup: %w", err)
	} else {
		p.process, err = subprocess.Start(ctx, cmd)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(p.setup))
	}
	p.surplus = p.process.Watch()
	return p, nil
}

func (p *program) stop() {
	p.process.Close()
	_ = os.Remove(p.setup) // the program may have
}

func (p *program) answer(question any) ([]byte, error) {
	if p.surplus() {
		return nil, p.unasked(p.process.Surplus())
	}
	line, err := json.Marshal(question)
	if err != nil {
		return nil, err
	}
	p.asked++
	if p.text, err = p.process.Ask(line, p.timeout); err == nil {
		return p.text, nil
	}
	advice := ""
	if errors.Is(err, subprocess.ErrLate) {
		advice = ": it must end each answer with a newline and flush it, as print(..., flush=True) does, and must not wait for the end of its input, which stays open; if it is just slow, raise --controller-timeout"
	}
	return nil, fmt.Errorf("at question %d, the controller %w%s", p.asked, err, advice)
}

func (p *program) last() string {
	return fmt.Sprintf("the controller's answer %d, %#.60q", p.asked, p.text)
}

func (p *program) unasked(line []byte) error {
	return fmt.Errorf("the controller printed more lines than the %d that it was asked for, such as %#.60q: give one to each question, and print the rest to standard error", p.asked, line)
}

// finish looks for a line too many, after which every answer was taken for that of
// a later question. How the program then ends is its own affair.
func (p *program) finish() error {
	if line := p.process.Surplus(); line != nil {
		return p.unasked(line)
	}
	return nil
}
