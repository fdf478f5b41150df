package guest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/message"
	"github.com/troupe/troupe/internal/onnx"
	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/rival"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/task"
)

// A state is what "policy serve" and a user's controller are asked, and an act is their answer.
type (
	state struct {
		Observation []float32 `json:"observation" help:"What the simulator shows, without any hints."`
		Allowed     []bool    `json:"allowed,omitempty" help:"Which actions may be taken, if the simulator masks."`
	}
	act[A any] struct {
		Action A `json:"action"`
	}
)

type server struct{}

// Server is the task's part of "policy serve".
func Server() task.Server { return new(server) }

func (*server) Endpoints(_ string, file *policyfile.File, _ hclog.Logger) ([]serve.Endpoint, error) {
	p, err := Load(file)
	if err != nil {
		return nil, err
	}
	example := state{Observation: make([]float32, p.Seen())}
	if p.Masked {
		example.Allowed = slices.Repeat([]bool{true}, p.Actions)
	}
	answer := func(_ context.Context, s *state) (act[any], error) {
		row, err := p.Act(s.Observation, s.Allowed)
		if err != nil || p.Continuous {
			return act[any]{row}, err
		}
		return act[any]{int(row[0])}, nil
	}
	return []serve.Endpoint{serve.Post("/act", fmt.Sprintf("Choose an action for %v.", p.Description), example, answer)}, nil
}

// Export implements task.Exporter.
func (*Evaluation) Export(file *policyfile.File) (*onnx.Graph, error) {
	p, err := Load(file)
	if err != nil {
		return nil, err
	}
	doc, seen := fmt.Sprintf("Acts in %v. Nothing stays outside the graph.", p.Description), "What the simulator shows, without any hints."
	if !p.Continuous {
		return task.ExportPPO(file, p.Shape, doc, seen)
	}
	g := &onnx.Graph{Doc: doc}
	action := p.network.ExportScores(g.Input("observation", onnx.Float32, onnx.Batch(p.Seen()), seen)).Op("Clip", -1, 1)
	if len(p.Low) > 0 {
		low, high := onnx.Constant(g, "action.low", p.Low, p.Actions), onnx.Constant(g, "action.high", p.High, p.Actions)
		half := high.Sub(low).Div(2)
		action = low.Add(half).Add(half.Mul(action)).Max(low).Min(high)
	}
	g.Output("action", action, onnx.Batch(p.Actions), "The action's values, in the simulator's units.")
	return g, nil
}

// Admit implements task.Referee.
func (e *Evaluation) Admit(own *rival.Rival) error {
	if e.own = own; own.IsFile() {
		return errors.New("--answers makes no sense for a simulator, where each state follows from the last action: use --controller")
	}
	return nil
}

// ownController asks the user's program, and tells it which step of the episode it is at.
func (p *Policy) ownController(s *rival.Session) Controller {
	var question struct {
		state
		Step int `json:"step"`
	}
	return func(dst, observation []float32, allowed []bool) ([]float32, error) {
		defer func() { question.Step++ }()
		if question.state = (state{observation[:p.Seen()], allowed}); !p.Continuous {
			var answer act[int]
			err := s.Ask(question, &answer)
			return append(dst, float32(answer.Action)), err
		}
		var answer act[[]float32]
		if err := s.Ask(question, &answer); err != nil {
			return nil, err
		}
		if len(answer.Action) != p.Actions {
			return nil, message.Errorf("action", "must have %d numbers, not %d", p.Actions, len(answer.Action))
		}
		p.Unscale(answer.Action)
		return append(dst, answer.Action...), nil
	}
}
