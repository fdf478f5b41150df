package cartpole

import (
	"cmp"
	"context"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// A state is what "policy serve" and a user's controller are asked, and a push is their answer.
type (
	state struct {
		Observation []float32 `json:"observation" range:"-1e6,1e6" help:"Position, speed, angle and spin."`
	}
	push struct {
		Action int `json:"action" range:"0,1"`
	}
)

// server implements task.Server.
type server struct {
	task.Choice `embed:""`
}

func (s *server) Endpoints(_ string, file *policyfile.File, _ hclog.Logger) ([]serve.Endpoint, error) {
	methods, err := deployable(file)
	if err != nil {
		return nil, err
	}
	m, err := task.Choose(cmp.Or(s.Method, file.Deployed), methods, func(m method) string { return m.name })
	if err != nil {
		return nil, err
	}
	shape := cartpole.Simulator{}.Shape()
	act := func(_ context.Context, r *state) (push, error) {
		if len(r.Observation) != shape.Observations {
			return push{}, strictjson.Errorf("observation", "must have %d numbers, not %d", shape.Observations, len(r.Observation))
		}
		return push{Action: m.controller(r.Observation)}, nil
	}
	return []serve.Endpoint{serve.Post("/act", "Push the cart: 0 is left, and 1 right.", state{Observation: []float32{0, 0.1, 0.02, 0.3}}, act)}, nil
}
