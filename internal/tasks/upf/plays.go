package upf

import (
	"context"
	"errors"
	"slices"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// networks are what some families need beside their settings.
type networks struct {
	Agent     string
	Paper     *paperProblem
	Tensors   []policyfile.Tensor
	Lookahead *upf.Lookahead // which replays the traffic, or nil
}

// An arena is the data that the tickets of a trial share.
type arena struct {
	Pool     upf.Settings
	Traffic  upf.Traffic
	Networks networks
}

// Open checks what came from the learner.
func (a *arena) Open() error { return a.Pool.Check() }

// A play is the argument of a ticket: part of a trial, and a controller.
type play struct {
	Trial    upf.Trial
	Dial     float64
	Feedback bool

	// The family is one of these, without its functions and its Lookahead.
	Rule       *upf.Rule       `msgpack:",omitempty"`
	Erlang     *upf.Erlang     `msgpack:",omitempty"`
	Kubernetes *upf.Kubernetes `msgpack:",omitempty"`
	HPA        *upf.HPA        `msgpack:",omitempty"`
	Fixed      *upf.Fixed      `msgpack:",omitempty"`
	Recorded   *upf.Recorded   `msgpack:",omitempty"`
	Corrected  *upf.Corrected  `msgpack:",omitempty"`
	Learned    *upf.Learned    `msgpack:",omitempty"`
	Paper      *upf.PaperAgent `msgpack:",omitempty"`
}

func newPlay(trial upf.Trial, family upf.Family, dial float64) play {
	p := play{Trial: trial, Dial: dial}
	switch f := family.(type) {
	case upf.WithFeedback:
		p = newPlay(trial, f.Family, dial)
		p.Feedback = true
	case upf.Rule:
		p.Rule = &f
	case upf.Erlang:
		p.Erlang = &f
	case upf.Kubernetes:
		p.Kubernetes = &f
	case upf.HPA:
		p.HPA = &f
	case upf.Fixed:
		p.Fixed = &f
	case upf.Recorded:
		p.Recorded = &f
	case upf.Corrected:
		f.Lookahead = nil
		p.Corrected = &f
	case upf.Learned:
		p.Learned = &f
	case upf.PaperAgent:
		p.Paper = &f
	}
	return p
}

// family undoes newPlay, but for the feedback.
func (m *networks) family(p play) (upf.Family, error) {
	switch {
	case p.Rule != nil:
		if p.Rule.Rise > 0 {
			p.Rule.Lookahead = m.Lookahead
		}
		return *p.Rule, nil
	case p.Erlang != nil:
		return *p.Erlang, nil
	case p.Kubernetes != nil:
		return *p.Kubernetes, nil
	case p.HPA != nil:
		return *p.HPA, nil
	case p.Fixed != nil:
		return *p.Fixed, nil
	case p.Recorded != nil:
		return *p.Recorded, nil
	case p.Corrected != nil:
		p.Corrected.Lookahead = m.Lookahead
		err := m.correct(p.Corrected)
		return *p.Corrected, err
	}
	agent := Trained{saved: saved{Agent: m.Agent}}
	if p.Learned != nil {
		agent.saved.Ours = &upf.Tuned[upf.Learned]{Family: *p.Learned}
	} else if p.Paper != nil {
		agent.saved.Paper = m.Paper
	}
	learned, err := agent.loadPolicy(&policyfile.File{Tensors: m.Tensors})
	return learned.acting.Family, err
}

// correct gives a network to each mode that makes a correction.
func (m *networks) correct(c *upf.Corrected) error {
	for name, mode := range modes(c) {
		if mode.Share == 0 {
			continue
		}
		network := newNetwork(name)
		weights, err := network.load(&policyfile.File{Tensors: m.Tensors})
		if err != nil {
			return err
		}
		mode.NewCorrection = network.corrections(weights)
	}
	return nil
}

// stage returns a play's trial, and what makes its controllers.
func (a *arena) stage(p play) (upf.Trial, func() upf.Controller, error) {
	p.Trial.Settings = &a.Pool
	p.Trial.Traffic = a.Traffic
	family, err := a.Networks.family(p)
	if p.Feedback {
		family = upf.WithFeedback{Family: family}
	}
	return p.Trial, func() upf.Controller { return family.Controller(&a.Pool, p.Dial) }, err
}

// knownPlay is a few decisions of a rule, with feedback.
func knownPlay(a *arena) play {
	const decisions = 200
	trial := upf.Trial{Plays: 1, Seconds: decisions * a.Pool.DecideEvery.Seconds()}
	return newPlay(trial, upf.WithFeedback{Family: upf.Erlang{Weight: 0.1}}, 0)
}

// playing is the function behind all tuning, calibration, validation and evaluation.
var playing = &calls.Function[arena, play, []upf.Outcome]{
	Name:  "upf play",
	Known: knownPlay,
	Do: func(ctx context.Context, a *arena, p play) ([]upf.Outcome, error) {
		trial, controller, err := a.stage(p)
		if err != nil {
			return nil, err
		}
		return trial.Play(ctx, controller), nil
	},
	Check: func(_ *arena, p play, outcomes []upf.Outcome) error {
		unsound := func(o upf.Outcome) bool {
			sums := []float64{o.Seconds, o.PodSeconds, o.BootSeconds, o.Arrivals, o.Blocked, o.WorstHour}
			return !codec.Finite(sums) || slices.Min(sums) < 0
		}
		if len(outcomes) != len(p.Trial.Numbers()) || slices.ContainsFunc(outcomes, unsound) {
			return errors.New("an outcome is missing, negative, or not a finite number")
		}
		return nil
	},
}

type failKey struct{}

// withTickets returns a context for trials whose plays are tickets. It ends with the error of any that fails.
func withTickets(ctx context.Context) (context.Context, func()) {
	ctx, fail := context.WithCancelCause(ctx)
	return context.WithValue(ctx, failKey{}, fail), func() { fail(nil) }
}

// tickets returns the trial with each Try done as tickets, under a context from withTickets.
func (m networks) tickets(trial upf.Trial) upf.Trial {
	bound := playing.With(&arena{Pool: *trial.Settings, Traffic: trial.Traffic, Networks: m})
	trial.Player = func(ctx context.Context, t upf.Trial, family upf.Family, dial float64) []upf.Outcome {
		var plays []play
		for _, part := range t.Parts() {
			plays = append(plays, newPlay(part, family, dial))
		}
		outcomes, err := bound.Map(ctx, plays)
		if err != nil {
			ctx.Value(failKey{}).(context.CancelCauseFunc)(err)
			return make([]upf.Outcome, len(t.Numbers()))
		}
		return slices.Concat(outcomes...)
	}
	return trial
}
