// Package subprocess runs a program that answers a line with a line, or a frame with a
// frame. Neither it nor anything that it starts outlives this process, however that
// ends. The package knows nothing of what the messages mean.
package subprocess

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// MaxMessageBytes is the limit on a line or a frame.
const MaxMessageBytes = 64 << 20

const grace = time.Second // for a program to end by itself, once its input or its output has

// ErrLate is the error of a program that did not answer in time.
var ErrLate = errors.New("did not answer")

// A Process is for one goroutine. Its errors follow the program's name in a sentence.
type Process struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	in, out *os.File
	lines   *bufio.Scanner
	stderr  lastLine
	ended   chan struct{}
	state   *os.ProcessState // once it has ended
}

// Start starts a command, which the context's end kills. What it writes to
// standard error goes to the command's Stderr, if that is set.
func Start(ctx context.Context, cmd *exec.Cmd) (*Process, error) {
	// The pipes are our own, since package exec closes its at the program's end,
	// when the last answer may still be unread.
	stdin, in, inErr := os.Pipe()
	out, stdout, outErr := os.Pipe()
	defer stdin.Close()
	defer stdout.Close()
	p := &Process{in: in, out: out, lines: bufio.NewScanner(out), stderr: lastLine{also: cmd.Stderr}, ended: make(chan struct{})}
	p.lines.Buffer(nil, MaxMessageBytes)
	p.lines.Split(ScanMessages)
	cmd.Stdin = stdin
	cmd.Stdout = stdout
	cmd.Stderr = &p.stderr
	cmd.WaitDelay = grace / 4
	var killAll func()
	err := errors.Join(inErr, outErr)
	if err == nil {
		killAll, err = startGroup(cmd)
	}
	if err != nil {
		_ = in.Close()
		_ = out.Close()
		return nil, fmt.Errorf("cannot be started: %w", err)
	}
	killAll = sync.OnceFunc(killAll)
	p.ctx, p.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(p.ctx, func() {
		killAll()
		_ = cmd.Process.Kill()
		_ = in.Close()
		_ = out.Close() // in case it has left the group
	})
	go func() {
		defer close(p.ended)
		_ = cmd.Wait() // the state says how it went
		p.state = cmd.ProcessState
		killAll()
	}()
	return p, nil
}

// Ask sends a line or a frame, unless that is empty, and returns the next that the program
// prints, which is valid until the next call. After an error it can only be closed.
func (p *Process) Ask(line []byte, timeout time.Duration) ([]byte, error) {
	defer time.AfterFunc(timeout, func() { p.cancel(fmt.Errorf("%w in %v", ErrLate, timeout)) }).Stop()
	if len(line) > 0 {
		if !IsFrame(line) {
			line = append(line, '\n')
		}
		_, _ = p.in.Write(line) // if it has gone, so has its output
	}
	for p.lines.Scan() && p.ctx.Err() == nil {
		if IsFrame(p.lines.Bytes()) {
			return p.lines.Bytes(), nil
		}
		if answer := bytes.TrimSpace(bytes.TrimPrefix(p.lines.Bytes(), []byte("\ufeff"))); len(answer) > 0 {
			return answer, nil
		}
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("printed a line past the limit of %d MiB", MaxMessageBytes>>20)
	}
	select {
	case <-p.ended:
	case <-time.After(grace):
		p.cancel(errors.New("closed its standard output"))
		<-p.ended
	}
	if p.ctx.Err() != nil {
		return nil, fmt.Errorf("%w%s", context.Cause(p.ctx), p.stderr.quote())
	}
	return nil, fmt.Errorf("ended with %v%s", p.state, p.stderr.quote())
}

// Watch returns a function that reports whether more has already been printed than
// the line that Ask last returned. It must be called before the first Ask.
func (p *Process) Watch() (surplus func() bool) {
	var more bool
	p.lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, line, err := bufio.ScanLines(data, atEOF)
		more = line != nil && len(bytes.TrimSpace(data[n:])) > 0
		return n, line, err
	})
	return func() bool { return more }
}

// Surplus ends the program's input, and returns any line that no Ask has taken.
func (p *Process) Surplus() []byte {
	_ = p.in.Close()
	line, _ := p.Ask(nil, grace) // that it ends instead is no fault
	return line
}

// Close ends the program's input, and kills it if it then stays.
func (p *Process) Close() {
	_ = p.in.Close()
	select {
	case <-p.ended:
	case <-time.After(grace):
	}
	p.cancel(nil)
	<-p.ended
}

// lastLine keeps the end of what a process writes, which is where most languages
// put the cause of a crash.
type lastLine struct {
	text []byte
	also io.Writer
}

func (l *lastLine) Write(p []byte) (int, error) {
	l.text = append(l.text, p...)
	l.text = l.text[max(0, len(l.text)-400):]
	if l.also != nil {
		_, _ = l.also.Write(p) // a log that is lost must not stop the program
	}
	return len(p), nil
}

func (l *lastLine) quote() string {
	text := strings.TrimSpace(string(l.text))
	if text == "" {
		return ""
	}
	return fmt.Sprintf(", having last said %#q", strings.TrimSpace(text[strings.LastIndex(text, "\n")+1:]))
}
