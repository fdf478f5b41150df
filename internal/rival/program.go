package rival

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"
)

const (
	maxLineBytes = 16 << 20
	grace        = 2 * time.Second // for a program to end by itself, once its input has
)

// A program is a child process. What it writes to standard error goes to ours.
type program struct {
	timeout  time.Duration
	in, out  *os.File
	lines    *bufio.Scanner
	unread   bool // the scanner holds text beyond its last line
	setup    string
	asked    int
	text     []byte // the last answer
	watchdog *time.Timer
	late     atomic.Bool

	kill  context.CancelFunc
	ended chan struct{}
	state *os.ProcessState // once it has ended
}

func start(ctx context.Context, r *Rival, setup any) (_ *program, err error) {
	p := &program{timeout: r.timeout, ended: make(chan struct{})}
	if p.setup, err = writeSetup(setup); err != nil {
		return nil, err
	}
	ctx, p.kill = context.WithCancel(ctx)
	if err := p.launch(ctx, r.Name); err != nil {
		close(p.ended)
		p.stop()
		return nil, err
	}
	// Closing the pipes frees a read or a write, whoever still holds their other ends.
	context.AfterFunc(ctx, func() { _, _ = p.in.Close(), p.out.Close() })
	p.watchdog = time.AfterFunc(time.Hour, func() { p.late.Store(true); p.kill() })
	p.watchdog.Stop()
	p.lines = bufio.NewScanner(p.out)
	p.lines.Buffer(nil, maxLineBytes)
	p.lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, line, err := bufio.ScanLines(data, atEOF)
		p.unread = line != nil && len(bytes.TrimSpace(data[n:])) > 0
		return n, line, err
	})
	return p, nil
}

func writeSetup(setup any) (path string, err error) {
	f, err := os.CreateTemp("", "troupe-setup-*.json")
	if err != nil {
		return "", err
	}
	if err := errors.Join(json.NewEncoder(f).Encode(setup), f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return f.Name(), nil
}

// launch starts the process. It ends with the context, and whatever it has started
// ends with it. The pipes are our own, since package exec closes those that it makes
// when the last answer may still be unread.
func (p *program) launch(ctx context.Context, command string) error {
	stdin, in, inErr := os.Pipe()
	out, stdout, outErr := os.Pipe()
	defer stdin.Close()
	defer stdout.Close()
	if p.in, p.out = in, out; inErr != nil || outErr != nil {
		return errors.Join(inErr, outErr)
	}
	group, err := newGroup(p.setup)
	if err != nil {
		return err
	}
	cmd := shell(command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = stdin, stdout, os.Stderr, append(os.Environ(), "TROUPE_SETUP="+p.setup)
	if err := group.start(cmd); err != nil {
		group.end()
		return err
	}
	context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() }) // which works even if it has left the group
	go func() {
		_ = cmd.Wait() // the state says how it went
		p.state = cmd.ProcessState
		group.end()
		close(p.ended)
	}()
	return nil
}

func (p *program) stop() {
	p.kill()
	<-p.ended
	_, _, _ = p.in.Close(), p.out.Close(), os.Remove(p.setup)
}

// read returns the next line that is not blank, or nil.
func (p *program) read() []byte {
	for p.lines.Scan() {
		if line := bytes.TrimSpace(bytes.TrimPrefix(p.lines.Bytes(), []byte("\ufeff"))); len(line) > 0 {
			return line
		}
	}
	return nil
}

func (p *program) answer(question any) ([]byte, error) {
	if p.unread {
		return nil, p.unasked(p.read())
	}
	line, err := json.Marshal(question)
	if err != nil {
		return nil, err
	}
	p.asked++
	p.watchdog.Reset(p.timeout)
	defer p.watchdog.Stop()
	_, _ = p.in.Write(append(line, '\n')) // if it has gone, so has its output
	if p.text = p.read(); p.text != nil && !p.late.Load() {
		return p.text, nil
	}
	switch {
	case p.late.Load():
		return nil, fmt.Errorf("the controller did not answer question %d in %v: it must end each answer with a newline and flush it, as print(..., flush=True) does; if it is just slow, raise --controller-timeout", p.asked, p.timeout)
	case errors.Is(p.lines.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("the controller's answer %d is past the limit of %d MiB", p.asked, maxLineBytes>>20)
	}
	select {
	case <-p.ended:
		return nil, fmt.Errorf("the controller ended (%v) without answering question %d", p.state, p.asked)
	case <-time.After(grace):
		return nil, fmt.Errorf("the controller closed its standard output without answering question %d", p.asked)
	}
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
	_ = p.in.Close()
	p.watchdog.Reset(grace)
	defer p.watchdog.Stop()
	if line := p.read(); line != nil {
		return p.unasked(line)
	}
	<-p.ended
	return nil
}
