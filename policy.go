package troupe

import (
	"fmt"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/guest"
	"github.com/troupe/troupe/internal/lockstep"
	"github.com/troupe/troupe/internal/runfolder"
)

// A Policy is a trained one. Any number of goroutines may use it at once.
type Policy[A envs.Action] struct{ trained *guest.Policy }

// Load reads the policy of a run folder, or a policy file alone, that [Main] or
// "learner outside" has trained. It needs no simulator.
func Load[A envs.Action](run string) (*Policy[A], error) {
	file, err := runfolder.ReadPolicy(run)
	if err != nil {
		return nil, err
	}
	trained, err := guest.Load(file)
	if err == nil {
		err = lockstep.CheckKind[A](trained.Shape)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", run, err)
	}
	return &Policy[A]{trained}, nil
}

// Shape returns that of the simulator that the policy was trained on.
func (p *Policy[A]) Shape() envs.Shape { return p.trained.Shape }

// Act returns the most probable action, which is what the run's table judged. The
// observation may leave out the hints, and allowed is nil unless the simulator
// masks. It returns an error if either has the wrong length, if a number is not
// finite, or if no action is allowed.
func (p *Policy[A]) Act(observation []float32, allowed []bool) (action A, err error) {
	row, err := p.trained.Act(observation, allowed)
	if err != nil {
		return action, err
	}
	return lockstep.Action[A](row), nil
}
