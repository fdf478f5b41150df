// Package usermethod is a researcher's own method, as an evaluation meets it: a file of
// answers, or a program that is asked a line of JSON at a time. It knows nothing
// of what the questions mean.
//
// Both are played alike, so a task whose answers come in order writes one loop:
//
//	err := own.Play(ctx, setup, func(_ context.Context, s *usermethod.Session) error {
//		for _, request := range requests {
//			var answer placed // the type of the line that the task's command prints
//			if err := s.Ask(request, &answer); err != nil {
//				return err
//			}
//			if len(answer.Hosts) != len(request.VNFs) {
//				return strictjson.Errorf("hosts", "has %d nodes for %d VNFs", ...) // Play adds the line
//			}
//		}
//		return nil
//	})
//	table.Rows = append(table.Rows, report.Row{Method: report.Own, Settings: own.Name, Figures: ...})
//
// If a file's lines may come in any order or leave some out, read them with Each.
package usermethod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/encoding/textfile"
)

// Flags name a method. They may only come from the command line: a run folder from
// somebody else must not be able to start a program or read a file.
type Flags struct {
	Answers           *string        `placeholder:"FILE" help:"Score your own answers, in the format that the task's command prints."`
	Controller        *string        `placeholder:"CMD" help:"Play your own program, which answers each line of JSON with one. The shell runs it."`
	ControllerTimeout *time.Duration `placeholder:"20s" help:"Longest that the program may take over one answer, its start included."`
}

// A Method is a file or a program.
type Method struct {
	Name string // the file's, or the command
	Text []byte // the file's; nil for a program

	timeout time.Duration
}

// Open returns the method that the flags name, or nil if they name none.
func (f Flags) Open() (*Method, error) {
	switch {
	case f.Answers != nil && f.Controller != nil:
		return nil, errors.New("give --answers or --controller, not both")
	case f.Controller != nil && strings.TrimSpace(*f.Controller) == "":
		return nil, errors.New("--controller is empty")
	case f.Controller != nil:
		timeout := *cmp.Or(f.ControllerTimeout, new(20*time.Second))
		return &Method{Name: *f.Controller, timeout: timeout}, validate.Between("--controller-timeout", timeout, time.Millisecond, 24*time.Hour)
	case f.ControllerTimeout != nil:
		return nil, errors.New("--controller-timeout needs --controller")
	case f.Answers == nil:
		return nil, nil
	case *f.Answers == "":
		return nil, errors.New("--answers is empty")
	}
	text, err := textfile.Read(*f.Answers)
	return &Method{Name: textfile.Name(*f.Answers), Text: text}, err
}

// IsFile reports whether the answers were written beforehand.
func (m *Method) IsFile() bool { return m.Text != nil }

// A source gives the text of one answer after another.
type source interface {
	answer(question any) ([]byte, error)
	last() string // where the last answer is, for a message
	finish() error
}

// A Session is one pass through a file, or one life of a program. It is for one goroutine.
type Session struct {
	source      source
	err         error
	cancel      context.CancelCauseFunc
	takesAgents bool // until the first answer
	agent       bool
}

// agentPlea is the first answer of a program that wants observations.
var agentPlea = regexp.MustCompile(`^\{\s*"troupe"\s*:\s*"agent"\s*\}$`)

// IsAgent reports whether the program has answered its first question with {"troupe": "agent"}. It
// then wants to be shown what the task's environment shows, beginning with that same question.
func (s *Session) IsAgent() bool { return s.agent }

// TakeAgents lets a program be one. Ask leaves the answer as it is if the program says that it is.
func (s *Session) TakeAgents() { s.takesAgents = true }

// Play starts the program afresh, or the file from its top, and calls play. When it
// returns, the program and all that it started have ended. Several may run at once.
//
// The setup is what the program may know before the first question, such as the
// network, and never the future. It finds it as JSON in the file that
// $TROUPE_SETUP names, so that its standard input has nothing but questions.
//
// Play returns the first fault: of Ask, of Reject, from play (which it treats as
// Reject does), or answers that were not asked for. That also ends play's context,
// so a simulator whose callbacks cannot return errors may ignore them.
func (m *Method) Play(ctx context.Context, setup any, play func(context.Context, *Session) error) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &Session{cancel: cancel}
	if m.IsFile() {
		s.source = newFile(m)
	} else {
		p, err := start(ctx, m, setup)
		if err != nil {
			return fmt.Errorf("the controller %w", err)
		}
		defer p.stop()
		s.source = p
	}
	_ = s.Reject(play(ctx, s))
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return s.source.finish()
}

// Ask sends a program the question, as a line of encoding/json, and reads its answer
// into a pointer, as strictjson.DecodeKnown does. A file just gives its next answer.
func (s *Session) Ask(question, answer any) error {
	if s.err != nil {
		return s.err
	}
	text, err := s.source.answer(question)
	if err != nil {
		return s.fail(err)
	}
	mayPlead := s.takesAgents
	s.takesAgents = false
	if mayPlead && agentPlea.Match(text) {
		s.agent = true
		return nil
	}
	return s.Reject(strictjson.DecodeKnown(text, answer))
}

// Reject ends the session over a fault in the last answer, and returns the fault
// with where that answer is. It does nothing for nil.
func (s *Session) Reject(fault error) error {
	if fault == nil {
		return nil
	}
	return s.fail(fmt.Errorf("%s: %w", s.source.last(), fault))
}

func (s *Session) fail(err error) error {
	s.err = cmp.Or(s.err, err)
	s.cancel(s.err)
	return s.err
}

// Each calls take with every answer of a method that IsFile, and returns the first
// fault with its line.
func Each[Answer any](m *Method, take func(*Answer) error) error {
	return m.Play(context.Background(), nil, func(_ context.Context, s *Session) error {
		for s.source.(*file).More() {
			answer := new(Answer)
			if err := s.Ask(nil, answer); err != nil {
				return err
			}
			if err := take(answer); err != nil {
				return err
			}
		}
		return nil
	})
}
