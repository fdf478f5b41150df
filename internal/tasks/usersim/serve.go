package usersim

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// A state is what "policy serve" and a user's controller are asked, and an act is their answer.
type (
	state struct {
		Observation []float32 `json:"observation" help:"What the simulator shows, without any hints."`
		Allowed     []bool    `json:"allowed,omitempty" help:"Which actions may be taken, if the simulator masks. For an action of several parts, also each part's choices in turn."`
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
		example.Allowed = p.WrittenMask(example.Allowed)
	}
	answer := func(_ context.Context, s *state) (act[any], error) {
		row, err := p.Act(s.Observation, s.Allowed)
		if err != nil {
			return act[any]{}, err
		}
		return act[any]{Action: p.own(row)}, nil
	}
	help := strings.TrimSpace(fmt.Sprintf("Choose an action for %v. %s", p.Description, p.Layout))
	if p.takesAnyRows() {
		help += fmt.Sprintf(" The observation may have any number of rows of %d numbers, one for each action.", rowWidth(p.Description))
	}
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
