package vecenv

import (
	"slices"

	"github.com/troupe/troupe/internal/numeric/random"
)

// A mask has a truth value for each action. Where an action has several parts, users may
// instead write one for each choice of the first part, then for each of the second, and so on.

// PartChoices is the length of a mask that is written part by part.
func (d Description) PartChoices() (choices int) {
	for _, size := range d.Sizes {
		choices += size
	}
	return choices
}

// ChoicePlaces returns where each of an action's choices is in a mask that is written part by part.
func (d Description) ChoicePlaces(action int) []int {
	places := d.Spell(action)
	offset := 0
	for j, size := range d.Sizes {
		places[j] += offset - d.Starts[j]
		offset += size
	}
	return places
}

// JointMask returns a user's mask with a value for each action. The length tells how it is
// written, unless both ways have the same, as for two parts of two choices. Then MaskByPart does.
func (d Description) JointMask(written []bool) []bool {
	isByPart := len(d.Sizes) > 1 && len(written) == d.PartChoices() && (d.MaskByPart || len(written) != d.Actions)
	if !isByPart {
		return written
	}
	joint := make([]bool, d.Actions)
	for action := range joint {
		joint[action] = !slices.ContainsFunc(d.ChoicePlaces(action), func(place int) bool { return !written[place] })
	}
	return joint
}

// WrittenMask returns a mask in a form that JointMask reads back.
func (d Description) WrittenMask(joint []bool) []bool {
	if !d.MaskByPart {
		return joint
	}
	written := make([]bool, d.PartChoices())
	for action, allowed := range joint {
		for _, place := range d.ChoicePlaces(action) {
			written[place] = written[place] || allowed
		}
	}
	return written
}

// Constrained reports whether any of some random steps has a cost or a budget.
func Constrained(set Set, steps int) (bool, error) {
	shape := set.Shape()
	rng := random.New(0, "constraint")
	observation := make([]float32, shape.Observations)
	allowed := make([]bool, shape.MaskLength())
	first := []int{0}
	ended := true
	for range steps {
		if ended {
			if err := set.Reset(first, []uint64{TrainingSeed(rng.Uint64())}); err != nil {
				return false, err
			}
		}
		set.Observe(0, observation, allowed)
		taken, err := set.Step(first, Random(nil, shape, allowed, &rng))
		if err != nil {
			return false, err
		}
		if taken[0].Cost != 0 || taken[0].Budget != 0 {
			return true, nil
		}
		ended = taken[0].Terminated || taken[0].Truncated
	}
	return false, nil
}
