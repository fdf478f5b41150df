package task

import (
	"context"

	"github.com/troupe/troupe/internal/numeric/evolution"
	"github.com/troupe/troupe/learner"
)

// Evolve runs a job whose workers come from actor.NewTrials, and returns the weights. The
// job's Show names the figures of an episode, and its Plan is filled in.
func Evolve(ctx context.Context, run *Run, job Job, settings evolution.Settings) ([]float64, error) {
	method := learner.NewEvolution(settings, job.Show)
	job.Plan = method.Plan()
	err := Train(ctx, run, job, method)
	run.Steps += method.Steps()
	return method.Weights(), err
}
