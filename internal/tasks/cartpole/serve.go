package cartpole

import (
	"context"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/store/policyfile"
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
	Method string `default:"ppo" enum:"ppo,linear" help:"The policy, or a baseline: ${enum}."`
}

func (s *server) Endpoints(_ string, file *policyfile.File, _ hclog.Logger) ([]serve.Endpoint, error) {
	shape := cartpole.Simulator{}.Shape()
	policy, err := ppo.LoadPolicy(file, shape)
	act := func(_ context.Context, r *state) (push, error) {
		switch {
		case len(r.Observation) != shape.Observations:
			return push{}, strictjson.Errorf("observation", "must have %d numbers, not %d", shape.Observations, len(r.Observation))
		case s.Method == "linear":
			return push{Action: cartpole.Linear(r.Observation)}, nil
		}
		return push{Action: policy.Chooser()(r.Observation, nil)}, nil // a chooser is for one goroutine
	}
	return []serve.Endpoint{serve.Post("/act", "Push the cart: 0 is left, and 1 right.", state{Observation: []float32{0, 0.1, 0.02, 0.3}}, act)}, err
}
