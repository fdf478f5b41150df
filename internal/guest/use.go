package guest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/lockstep"
	"github.com/troupe/troupe/internal/message"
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
		if err != nil {
			return act[any]{}, err
		}
		return act[any]{p.own(row)}, nil
	}
	help := strings.TrimSpace(fmt.Sprintf("Choose an action for %v. %s", p.Description, p.Layout))
	return []serve.Endpoint{serve.Post("/act", help, example, answer)}, nil
}

// own returns a row of Act as the simulator takes it.
func (p *Policy) own(row []float32) any {
	switch {
	case p.Continuous && p.Form == nil:
		return row
	case p.Continuous:
		return p.Form.Fill(func(j int) any { return row[j] })
	case p.Form == nil:
		return int(row[0])
	}
	values := p.Spell(int(row[0]))
	return p.Form.Fill(func(j int) any { return values[j] })
}

// Admit implements task.Referee.
func (e *Evaluation) Admit(own *rival.Rival) error {
	if e.own = own; own.IsFile() {
		return errors.New("--answers makes no sense for a simulator, where each state follows from the last action: use --controller")
	}
	return nil
}

// ownController asks the user's program, and tells it which step of the episode it is at.
func ownController(s *rival.Session, d lockstep.Description) Controller {
	var question struct {
		state
		Step int `json:"step"`
	}
	return func(dst, observation []float32, allowed []bool) ([]float32, error) {
		defer func() { question.Step++ }()
		if question.state = (state{observation[:d.Seen()], allowed}); d.Form != nil {
			var answer act[json.RawMessage]
			if err := s.Ask(question, &answer); err != nil {
				return nil, err
			}
			row, err := readAction(d, answer.Action, allowed)
			return append(dst, row...), s.Reject(err)
		}
		if !d.Continuous {
			var answer act[int]
			err := s.Ask(question, &answer)
			return append(dst, float32(answer.Action)), err
		}
		var answer act[[]float32]
		if err := s.Ask(question, &answer); err != nil {
			return nil, err
		}
		if len(answer.Action) != d.Actions {
			return nil, message.Errorf("action", "must have %d numbers, not %d", d.Actions, len(answer.Action))
		}
		d.Unscale(answer.Action)
		return append(dst, answer.Action...), nil
	}
}

// readAction returns the row for an action in the simulator's own form.
func readAction(d lockstep.Description, text []byte, allowed []bool) (row []float32, _ error) {
	var action any
	values := make([]float64, d.Values())
	if json.Unmarshal(text, &action) != nil || !d.Form.Read(action, values) {
		example, _ := json.Marshal(d.Form.Fill(func(int) any { return 0 }))
		return nil, message.Errorf("action", "must be numbers in the form %.200s", example)
	}
	if d.Continuous {
		for _, x := range values {
			row = append(row, float32(x))
		}
		d.Unscale(row)
		return row, nil
	}
	number, err := d.Number(values)
	if err != nil {
		return nil, message.Errorf("action", "%v", err)
	}
	if d.Masked && !allowed[number] {
		return nil, message.Errorf("action", "is not allowed")
	}
	return []float32{float32(number)}, nil
}
