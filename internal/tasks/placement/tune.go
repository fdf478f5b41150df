package placement

import (
	"context"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A tabuCourse is the requests on which tabu search is tuned. It travels to the actors.
type tabuCourse struct {
	Network  placement.Network
	Requests []*placement.Request

	model *placement.Model
}

// Open is called in each process that tunes.
func (c *tabuCourse) Open() error {
	c.model = modelOf(c.Network)
	return nil
}

// A tabuTrial is some settings on one of those requests.
type tabuTrial struct {
	Tabu    placement.Tabu
	Request int
}

// tryingTabu gives the logarithm of the delay.
var tryingTabu = &calls.Function[tabuCourse, tabuTrial, float64]{
	Name: "placement: tabu search",
	Do: func(_ context.Context, c *tabuCourse, trial tabuTrial) (float64, error) {
		const unplaced, leastMS = 1000, 1e-9 // the first is more than any delay's
		r := c.Requests[trial.Request]
		hosts, _ := c.model.Case(r, c.model.Whole()).Place(trial.Tabu.Method(tuningSteps))
		if hosts == nil {
			return unplaced, nil
		}
		return detmath.Log(c.model.Delay(r, hosts) + leastMS), nil
	},
}

// tuneTabu races the settings of tabu search, on fresh requests of the mix.
func (s *scenario) tuneTabu(ctx context.Context, rng random.Source) (placement.Tabu, error) {
	grid := placement.TabuGrid()
	race := calls.Race{Candidates: len(grid), Samples: 64, First: 16, Most: len(grid) / 2}
	course := &tabuCourse{Network: s.model.Network}
	for range race.Samples {
		course.Requests = append(course.Requests, s.mix.Draw(s.model, &rng))
	}
	try := tryingTabu.With(course)
	standings, err := race.Run(func(heats []calls.Heat) ([]float64, error) {
		var trials []tabuTrial
		for _, h := range heats {
			trials = append(trials, tabuTrial{Tabu: grid[h.Candidate], Request: h.Sample})
		}
		return try.Map(ctx, trials)
	})
	if err != nil {
		return placement.Tabu{}, err
	}
	return grid[standings[0].Candidate], nil
}
