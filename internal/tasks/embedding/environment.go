package embedding

import (
	"context"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/embedding"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/sim/external"
	"github.com/troupe/troupe/internal/tasks/online"
	"github.com/troupe/troupe/internal/tasks/task"
)

// An environment draws streams as training does, for a researcher's own agent.
type environment struct {
	scenario
	Objective string `default:"balanced" enum:"balanced,acceptance,revenue,energy" help:"What is rewarded: ${enum}."`
}

// Prepare implements task.Environment.
func (e *environment) Prepare(seeds task.Seeds, log hclog.Logger) error {
	e.seed = seeds.ScenarioSeed
	e.log = log
	if err := e.check(); err != nil {
		return err
	}
	e.Streams = 0 // which only a test needs
	return e.assemble(embedding.Scale{})
}

// Simulator implements task.Environment.
func (e *environment) Simulator(context.Context) (external.Hosted, error) {
	setup, err := online.NewSetup(name, e.Filler.Network)
	setup.Online = true
	simulator := &embedding.Simulator{Atlas: e.atlas, Mix: e.mix, Rate: e.rate, Requests: e.Length, Objective: objectives[e.Objective]}
	return external.Hosted{Simulator: simulator, Setup: setup}, err
}

// askAgent fills in what a controller that IsAgent gives each request of a stream.
func (e *evaluator) askAgent(ctx context.Context, session *usermethod.Session, stream []entry, given []embedding.Embedding) {
	agent := e.atlas.Agent(e.mix.LifetimeS, task.AskAgent(session, e.atlas.Shape().Seen()))
	b := e.model.NewBook()
	for i := 0; i < len(stream) && ctx.Err() == nil; i++ {
		given[i], _ = e.model.Admit(b, &stream[i].Request, agent) // a lost request has no hosts
	}
}
