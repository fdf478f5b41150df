package vecenv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
)

// A Description is all that a policy's user must know of its simulator.
type Description struct {
	Name string `json:"name,omitempty"`
	envs.Shape
	// What −1 and 1 stand for in each value of a continuous action, unless they stand for themselves.
	Low  []float32 `json:"low,omitempty"`
	High []float32 `json:"high,omitempty"`

	// The rest is how the simulator's user writes things. It has no part in training.

	Form *Form `json:"form,omitempty"` // nil for a number from 0, or a flat list
	// Each value of an action that is one choice among all its combinations has so many choices, from its start.
	Sizes  []int  `json:"sizes,omitempty"`
	Starts []int  `json:"starts,omitempty"`
	Layout string `json:"layout,omitempty"` // of an observation that was flattened, in words
	// MaskByPart is whether users write a mask part by part, where its length does not tell. See JointMask.
	MaskByPart bool `json:"mask_by_part,omitempty"`
}

const maxLayout = 16 << 10

// Check returns an error unless a policy can be trained for the simulator.
func (d Description) Check() error {
	if err := d.Shape.Check(); err != nil {
		return err
	}
	if len(d.Layout) > maxLayout || strings.ContainsFunc(d.Layout, unicode.IsControl) {
		return fmt.Errorf("the layout must be one line of at most %d bytes", maxLayout)
	}
	if d.MaskByPart && (!d.Masked || len(d.Sizes) < 2) {
		return errors.New("mask_by_part is for masked actions with several sizes")
	}
	if err := d.checkForm(); err != nil || len(d.Low)+len(d.High) == 0 {
		return err
	}
	if !d.Continuous || len(d.Low) != d.Actions || len(d.High) != d.Actions {
		return fmt.Errorf("low and high are for continuous actions, and need %d values each", d.Actions)
	}
	for j, low := range d.Low {
		if !(low <= d.High[j]) || !codec.Finite([]float32{d.High[j] - low}) {
			return fmt.Errorf("value %d of an action has the bounds %v and %v", j, low, d.High[j])
		}
	}
	return nil
}

// Fits reports whether one's policy can play the other. One that gives no sizes
// takes an action by its number, which suits any.
func (d Description) Fits(other Description) bool {
	return d.Shape == other.Shape && slices.Equal(d.Low, other.Low) && slices.Equal(d.High, other.High) &&
		(d.Sizes == nil || other.Sizes == nil || slices.Equal(d.Sizes, other.Sizes))
}

func (d Description) String() string {
	text := fmt.Sprintf("%d observations and %d actions", d.Observations, d.Actions)
	switch {
	case d.Continuous && d.Low != nil:
		text = fmt.Sprintf("%d observations and an action from %.40s to %.40s", d.Observations, fmt.Sprint(d.Low), fmt.Sprint(d.High))
	case d.Continuous:
		text = fmt.Sprintf("%d observations and an action of %d values", d.Observations, d.Actions)
	case d.Parts.Len() > 0:
		text = fmt.Sprintf("%d observations and an action of %s", d.Observations, d.partsInWords())
		if d.Masked {
			text += ", masked"
		}
	case d.Masked:
		text += ", masked"
	}
	if d.Hints > 0 {
		text += fmt.Sprintf(", with %d hints", d.Hints)
	}
	return fmt.Sprintf("%.80q (%s)", d.Name, text)
}

// partsInWords names the first few runs of like parts, as in "15 × a choice of 8, a number from 0 to 1".
func (d Description) partsInWords() string {
	const mostRuns = 4
	var runs []string
	for first := 0; first < d.Parts.Len(); {
		if len(runs) == mostRuns {
			runs = append(runs, fmt.Sprintf("and %d more parts", d.Parts.Len()-first))
			break
		}
		part := d.Part(first)
		end := first + 1
		for end < d.Parts.Len() && d.Part(end) == part {
			end++
		}
		words := fmt.Sprintf("a number from %.7g to %.7g", part.Low, part.High)
		switch part.Kind {
		case envs.KindChoice:
			words = fmt.Sprintf("a choice of %d", part.Count())
		case envs.KindWhole:
			words = fmt.Sprintf("a whole number from %.0f to %.0f", part.Low, part.High)
		}
		if end-first > 1 {
			words = fmt.Sprintf("%d × %s", end-first, words)
		}
		runs = append(runs, words)
		first = end
	}
	return strings.Join(runs, ", ")
}

// Scale returns a continuous action in the simulator's units.
func (d Description) Scale(action []float32) []float32 {
	scaled := slices.Clone(action)
	for j, low := range d.Low {
		half := float32((d.High[j] - low) / 2)
		scaled[j] = min(max(low+half+float32(half*action[j]), low), d.High[j])
	}
	return scaled
}

// Unscale undoes Scale, in place.
func (d Description) Unscale(action []float32) {
	for j, low := range d.Low {
		if half := float32((d.High[j] - low) / 2); half > 0 {
			action[j] = (action[j] - (low + half)) / half
		}
	}
}
