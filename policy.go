package troupe

import (
	"errors"
	"fmt"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/usersim"
)

// A Policy is a trained one. Any number of goroutines may use it at once.
type Policy[A envs.Action] struct{ trained *usersim.Policy }

// Load reads the policy of a run folder, or a policy file alone, that [Main] or
// "learner outside" has trained. It needs no simulator. A is []float32 if an action
// is continuous or has several values, as Gymnasium's MultiDiscrete does.
func Load[A envs.Action](run string) (*Policy[A], error) {
	file, err := runfolder.ReadPolicy(run)
	if err != nil {
		return nil, err
	}
	trained, err := usersim.Load(file)
	if err == nil {
		err = checkKind[A](trained.Description)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", run, err)
	}
	return &Policy[A]{trained: trained}, nil
}

// checkKind returns an error unless an A can hold the simulator's actions.
func checkKind[A envs.Action](d vecenv.Description) error {
	if len(d.Sizes) < 2 {
		return vecenv.CheckKind[A](d.Shape)
	}
	if _, several := any(*new(A)).([]float32); !several {
		return fmt.Errorf("an action has %d values, so it must be a []float32", len(d.Sizes))
	}
	if slices.Min(d.Starts) < -1<<24 || slices.Max(d.Spell(d.Actions-1)) > 1<<24 {
		return errors.New("an action's values are too large for a []float32: use policy serve or policy export")
	}
	return nil
}

// Shape returns that of the simulator that the policy was trained on.
func (p *Policy[A]) Shape() envs.Shape { return p.trained.Shape }

// Act returns the most probable action, which is what the run's table judged. The
// observation may leave out the hints, and allowed is nil unless the simulator
// masks. For an action of several values, it may also list each value's choices in turn,
// as sb3-contrib's masks do. It returns an error if either has the wrong length, if a number is not
// finite, or if no action is allowed.
//
// A policy over Described rows takes any number of them, with a value in allowed for each, even
// if the simulator does not mask. Without allowed, the rows must be as many as in training.
//
// A policy that was trained with --recurrent acts only in an [Episode].
func (p *Policy[A]) Act(observation []float32, allowed []bool) (action A, err error) {
	if p.trained.MemoryLength() > 0 {
		return action, errors.New("the policy is recurrent, so it needs a memory: call NewEpisode, and Act on that")
	}
	return p.act(observation, allowed, nil)
}

// An Episode is a policy with its memory of one episode. It is for one goroutine at a time.
type Episode[A envs.Action] struct {
	// Memory is zeros at the start, and empty unless the policy is recurrent. A copy
	// of it is all that another process needs in order to carry the episode on.
	Memory []float32

	policy *Policy[A]
}

// NewEpisode returns the policy at the start of an episode. It suits any policy, recurrent or not.
func (p *Policy[A]) NewEpisode() *Episode[A] {
	return &Episode[A]{Memory: make([]float32, p.trained.MemoryLength()), policy: p}
}

// Act is [Policy.Act] for the episode's next step. After an error the memory is as it was.
func (e *Episode[A]) Act(observation []float32, allowed []bool) (A, error) {
	return e.policy.act(observation, allowed, e.Memory)
}

func (p *Policy[A]) act(observation []float32, allowed []bool, memory []float32) (action A, err error) {
	row, err := p.trained.Act(observation, allowed, memory)
	if err != nil {
		return action, err
	}
	if !vecenv.IsList(p.trained.Shape) {
		values := p.trained.Spell(int(row[0]))
		if one, ok := any(values[0]).(A); ok {
			return one, nil
		}
		row = row[:0]
		for _, x := range values {
			row = append(row, float32(x))
		}
	}
	return vecenv.Action[A](row), nil
}
