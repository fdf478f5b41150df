package cartpole

import (
	"context"
	"math"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// Illustrate implements task.Illustrator, with the first of the table's episodes.
func (s *scenario) Illustrate(_ context.Context, file *policyfile.File) ([]report.Picture, error) {
	methods, err := s.methods(file)
	if err != nil {
		return nil, err
	}
	steps := report.Axis{Title: "step"}
	angles := &report.Chart{X: steps, Y: report.Axis{Title: "degrees from upright"}, Limits: []report.Limit{{Name: "fallen", Y: 12}, {Name: "fallen", Y: -12}}}
	positions := &report.Chart{X: steps, Y: report.Axis{Title: "metres from the centre"}, Limits: []report.Limit{{Name: "end of the track", Y: 2.4}, {Name: "end of the track", Y: -2.4}}}
	for _, m := range methods {
		angle := report.Series{Name: m.name}
		position := report.Series{Name: m.name}
		cartpole.Play(func(o []float32) int {
			position.Y = append(position.Y, float64(o[0]))
			angle.Y = append(angle.Y, float64(o[2])*180/math.Pi)
			return m.controller(o)
		}, s.episodeSeed(0))
		angles.Series = append(angles.Series, angle)
		positions.Series = append(positions.Series, position)
	}
	return []report.Picture{
		{Title: "The pole", Chart: angles, Caption: "The first test episode, from the same start for each method. A line ends where its episode does."},
		{Title: "The cart", Chart: positions},
	}, nil
}
