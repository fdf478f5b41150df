package embedding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/troupe/troupe/envs/book"
	"github.com/troupe/troupe/envs/embedding"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/tasks/online"
)

var errUnanswered = errors.New("it was not embedded")

// Admit implements task.Referee. A file answers the one stream that the run folder has.
func (e *evaluator) Admit(own *usermethod.Method) error {
	e.own = own
	if own.IsFile() {
		e.Streams = min(e.Streams, 1)
	}
	return nil
}

// A question is what a user's program is asked.
type question struct {
	request
	Free online.Free `json:"free"`
}

// invalid counts the answers that break a rule, and keeps the first one's fault.
type invalid struct {
	count int
	first error
}

func (v *invalid) notes() []string {
	if v.count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d of your answers are invalid, and count as lost. The first is for %v.", v.count, v.first)}
}

// playOwn scores the user's method on each stream, just as the others are scored.
func (e *evaluator) playOwn(ctx context.Context) (player, []string, error) {
	p := player{method: method{name: report.Own, settings: e.own.Name, role: compare.Own}}
	var faults invalid
	for _, stream := range e.streams {
		var given []embedding.Embedding
		var err error
		if e.own.IsFile() {
			given, err = e.readOwn(stream, &faults)
		} else {
			started := time.Now()
			given, err = e.askOwn(ctx, stream, &faults)
			p.took += time.Since(started)
		}
		if err != nil {
			return p, nil, err
		}

		requests := requestsOf(stream)
		answers := map[*embedding.Request]embedding.Embedding{}
		for i := range requests {
			answers[&requests[i]] = given[i]
		}
		replay := func(b *book.Book, r *embedding.Request) (embedding.Embedding, error) {
			return always(answers[r])(b, r)
		}
		p.tallies = append(p.tallies, e.model.Play(ctx, requests, replay, stretches(e.streams))...)
	}
	return p, faults.notes(), nil
}

// always returns the method that has one answer, which is none if it has no hosts.
func always(found embedding.Embedding) embedding.Method {
	return func(*book.Book, *embedding.Request) (embedding.Embedding, error) {
		if found.Hosts == nil {
			return found, errUnanswered
		}
		return found, nil
	}
}

// hold puts a user's answer in a book, or counts it as invalid.
func (e *evaluator) hold(b *book.Book, test *entry, found embedding.Embedding, faults *invalid) {
	_, err := e.model.Admit(b, &test.Request, always(found))
	if err != nil && found.Hosts != nil {
		faults.count++
		faults.first = cmp.Or(faults.first, fmt.Errorf("%.80q: %w", test.Given.ID.Text, err))
	}
}

// askOwn asks a new life of the program each request of a stream, and tells it what is free.
func (e *evaluator) askOwn(ctx context.Context, stream []entry, faults *invalid) ([]embedding.Embedding, error) {
	setup, err := online.NewSetup(name, e.Filler.Network)
	if err != nil {
		return nil, err
	}
	setup.Online = true
	b := e.model.NewBook()
	given := make([]embedding.Embedding, len(stream))
	return given, e.own.Play(ctx, setup, func(ctx context.Context, session *usermethod.Session) (err error) {
		session.TakeAgents()
		for i := range stream {
			test := &stream[i]
			b.Advance(test.Request.ArrivalS)
			var line answer
			asked := question{request: test.Given, Free: online.FreeOf(e.Filler.Network, e.model.Resources, b.Free())}
			if err := session.Ask(asked, &line); err != nil {
				return err
			}
			if session.IsAgent() {
				e.askAgent(ctx, session, stream, given)
				return nil
			}
			given[i], err = e.ownEmbedding(test, &line)
			if err != nil {
				return err
			}
			e.hold(b, test, given[i], faults)
		}
		return nil
	})
}

func (e *evaluator) readOwn(stream []entry, faults *invalid) ([]embedding.Embedding, error) {
	hint := fmt.Sprintf("which no request of %s has", e.Requests.Name())
	if e.Streams > 0 {
		hint = fmt.Sprintf("and the test is the run's %s: for other requests, give --requests FILE --streams 0", requestsFile)
	}
	given := make([]embedding.Embedding, len(stream))
	err := online.ReadAnswers(e.own, stream, hint, func(i int, line *answer) (err error) {
		given[i], err = e.ownEmbedding(&stream[i], line)
		return err
	})
	if err != nil {
		return nil, err
	}
	b := e.model.NewBook()
	for i := range stream {
		e.hold(b, &stream[i], given[i], faults)
	}
	return given, nil
}

func (e *evaluator) ownEmbedding(test *entry, line *answer) (embedding.Embedding, error) {
	if !line.Accepted() {
		return embedding.Embedding{}, nil
	}
	return e.embeddingOf(&test.Request, line)
}
