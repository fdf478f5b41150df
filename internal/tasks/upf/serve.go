package upf

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// server implements task.Server.
type server struct {
	task.Choice `embed:""`
	MaxPools    int `default:"1024" placeholder:"N" help:"Most pools to remember at once (default: ${default})."`
}

func (s *server) Endpoints(run string, file *policyfile.File, log hclog.Logger) ([]serve.Endpoint, error) {
	trained, err := load(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", run, err)
	}
	m, err := trained.method(s.Method)
	if err := validate.First(err, validate.Between("--max-pools", s.MaxPools, 1, 100_000)); err != nil {
		return nil, err
	}
	pool := &trained.Pool
	help := fmt.Sprintf("Answer a pool's reading with the replicas to run. Send one every %v, under a name of the pool's own, since the controller remembers.", pool.DecideEvery)
	memory := serve.Memory{Of: "pool", Most: s.MaxPools, Idle: max(10*time.Minute, 10*pool.DecideEvery)}
	return serve.Remembering("/scale", help, status{Serving: 40, Booting: 0, Sessions: 290, Arrivals: 300, Blocked: 2}, memory, func() serve.Handler[status, decision] {
		scaler := newScaler(m, pool, log)
		return func(_ context.Context, r *status) (decision, error) { return scaler.answer(*r) }
	}), nil
}
