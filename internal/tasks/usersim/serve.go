package usersim

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/sim/vecenv"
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

// A request and an answer are those of "policy serve". The client keeps a recurrent policy's
// memory, so that any number of episodes can share a server, or any number of servers an episode.
type (
	request struct {
		state
		Memory []float32 `json:"memory,omitzero" help:"Only for a recurrent policy: [] at the start of an episode, and then the memory in the last answer."`
	}
	answer struct {
		act[any]
		Memory []float32 `json:"memory,omitempty"`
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
	var example request
	example.Observation = make([]float32, p.Seen())
	if p.Masked {
		example.Allowed = p.WrittenMask(slices.Repeat([]bool{true}, p.MaskLength()))
	}
	if p.MemoryLength() > 0 {
		example.Memory = []float32{}
	}
	help := strings.TrimSpace(fmt.Sprintf("Choose an action for %v. %s", p.Description, p.Layout))
	if p.takesAnyRows() {
		help += fmt.Sprintf(" The observation may have any number of rows of %d numbers, one for each action, if allowed has a value for each.", rowWidth(p.Description))
	}
	return []serve.Endpoint{serve.Post("/act", help, example, p.answer)}, nil
}

func (p *Policy) answer(_ context.Context, r *request) (answer, error) {
	memory := r.Memory
	if memory == nil && p.MemoryLength() > 0 { // a client that never sent it would get poor actions, and no sign of why
		return answer{}, strictjson.Errorf("memory", "is needed, since the policy is recurrent: send [] at the start of an episode, and then the memory in the last answer")
	}
	if len(memory) == 0 {
		memory = make([]float32, p.MemoryLength())
	}
	row, err := p.Act(r.Observation, r.Allowed, memory)
	if err != nil {
		return answer{}, err
	}
	return answer{act: act[any]{Action: p.own(row)}, Memory: memory}, nil
}

// own returns a row of Act as the simulator takes it.
func (p *Policy) own(row []float32) any {
	switch {
	case vecenv.IsList(p.Shape) && p.Form == nil:
		return row
	case vecenv.IsList(p.Shape):
		return p.Form.Fill(func(j int) any { return row[j] })
	case p.Form == nil:
		return int(row[0])
	}
	values := p.Spell(int(row[0]))
	return p.Form.Fill(func(j int) any { return values[j] })
}
