package cartpole

import (
	"context"
	"math"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/ppo"
	"github.com/troupe/troupe/internal/random"
	"github.com/troupe/troupe/internal/report"
)

// Illustrate implements task.Illustrator, with the first of the table's episodes.
func (e *evaluator) Illustrate(_ context.Context, file *policyfile.File) ([]report.Picture, error) {
	policy, err := ppo.LoadPolicy(file, cartpole.Simulator{}.Shape())
	if err != nil {
		return nil, err
	}
	steps := report.Axis{Title: "step"}
	angles := &report.Chart{X: steps, Y: report.Axis{Title: "degrees from upright"}, Limits: []report.Limit{{Name: "fallen", Y: 12}, {Name: "fallen", Y: -12}}}
	positions := &report.Chart{X: steps, Y: report.Axis{Title: "metres from the centre"}, Limits: []report.Limit{{Name: "end of the track", Y: 2.4}, {Name: "end of the track", Y: -2.4}}}
	play := func(method string, controller cartpole.Controller) {
		angle, position := report.Series{Name: method}, report.Series{Name: method}
		cartpole.Play(func(o []float32) int {
			position.Y, angle.Y = append(position.Y, float64(o[0])), append(angle.Y, float64(o[2])*180/math.Pi)
			return controller(o)
		}, e.episodeSeed(0))
		angles.Series, positions.Series = append(angles.Series, angle), append(positions.Series, position)
	}
	choose := policy.Chooser()
	play("ppo", func(observation []float32) int { return choose(observation, nil) })
	play("linear", cartpole.Linear)
	play("random", cartpole.Random(random.New(e.seed, "coin")))
	return []report.Picture{
		{Title: "The pole", Chart: angles, Caption: "The first test episode, from the same start for each method. A line ends where its episode does."},
		{Title: "The cart", Chart: positions},
	}, nil
}
