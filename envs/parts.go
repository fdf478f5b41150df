package envs

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/troupe/troupe/internal/base/validate"
)

// A Kind says what values a Part has.
type Kind string

// The kinds of part.
const (
	KindChoice Kind = "choice" // whole numbers that are only names, such as those of cells
	KindWhole  Kind = "whole"  // whole numbers that measure something, such as a contention window
	KindReal   Kind = "real"   // any number, such as a share
)

// A Part is one value of an action, from Low to High inclusive.
type Part struct {
	Kind Kind    `json:"kind"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Masked gives a whole number a place in the mask. A choice always has one.
	Masked bool `json:"masked,omitempty"`
}

// Choice is one of so many things, counted from 0.
func Choice(count int) Part { return Part{Kind: KindChoice, High: float64(count - 1)} }

// Whole is a whole number, of which near values have like effects. Its range may be wide.
func Whole(low, high int) Part { return Part{Kind: KindWhole, Low: float64(low), High: float64(high)} }

// MaskedWhole is a Whole that has a truth value in the mask for each of its values.
func MaskedWhole(low, high int) Part {
	part := Whole(low, high)
	part.Masked = true
	return part
}

// Real is any number between two bounds.
func Real(low, high float64) Part { return Part{Kind: KindReal, Low: low, High: high} }

// Count is how many values a choice or a whole number has.
func (p Part) Count() int { return int(p.High-p.Low) + 1 }

// MaskLength is how many truth values the part has in a mask.
func (p Part) MaskLength() int {
	if p.Kind == KindChoice || p.Masked {
		return p.Count()
	}
	return 0
}

// mostWhole is the end of the whole numbers that a float32 holds without a gap.
const mostWhole = 1 << 24

func (p Part) check() error {
	switch {
	case p.Kind != KindChoice && p.Kind != KindWhole && p.Kind != KindReal:
		return fmt.Errorf("is of the kind %.20q, and must be choice, whole or real", p.Kind)
	case !(p.Low <= p.High):
		return fmt.Errorf("has no value from %v to %v", p.Low, p.High)
	case p.Kind == KindReal && p.Masked:
		return errors.New("is a real number, which cannot be masked")
	case p.Kind == KindReal && max(-p.Low, p.High, p.High-p.Low) > math.MaxFloat32:
		return fmt.Errorf("runs from %v to %v, and needs finite bounds", p.Low, p.High)
	case p.Kind == KindReal:
		return nil
	case p.Low != math.Floor(p.Low) || p.High != math.Floor(p.High) || max(-p.Low, p.High) > mostWhole:
		return fmt.Errorf("runs from %v to %v, and needs whole bounds within ±%d", p.Low, p.High, mostWhole)
	}
	return nil
}

// Parts are those of an action, in order. Equal lists are ==, so that Shapes can be compared.
type Parts struct{ list *[]Part }

// partLists holds the one copy of each list, by its text.
var partLists sync.Map

// PartsOf returns the parts of an action:
//
//	envs.PartsOf(envs.Choice(hosts), envs.Whole(15, 1023), envs.Real(0, 1))
func PartsOf(parts ...Part) Parts {
	if len(parts) == 0 {
		return Parts{}
	}
	list, _ := partLists.LoadOrStore(fmt.Sprintf("%#v", parts), new(slices.Clone(parts)))
	return Parts{list: list.(*[]Part)}
}

func (p Parts) all() []Part {
	if p.list == nil {
		return nil
	}
	return *p.list
}

// Len is how many parts there are.
func (p Parts) Len() int { return len(p.all()) }

func (p Parts) String() string { return fmt.Sprint(p.all()) }

// MarshalJSON implements json.Marshaler.
func (p Parts) MarshalJSON() ([]byte, error) { return json.Marshal(p.all()) }

// UnmarshalJSON implements json.Unmarshaler.
func (p *Parts) UnmarshalJSON(text []byte) error {
	var list []Part
	err := json.Unmarshal(text, &list)
	*p = PartsOf(list...)
	return err
}

// MarshalBinary is how parts travel in a job.
func (p Parts) MarshalBinary() ([]byte, error) { return p.MarshalJSON() }

// UnmarshalBinary undoes MarshalBinary.
func (p *Parts) UnmarshalBinary(data []byte) error { return p.UnmarshalJSON(data) }

// Values is how many numbers an action has.
func (s Shape) Values() int {
	if s.Continuous {
		return s.Actions
	}
	return max(s.Parts.Len(), 1)
}

// Part describes one of an action's Values, whether or not the shape lists Parts.
func (s Shape) Part(index int) Part {
	switch {
	case s.Parts.Len() > 0:
		return s.Parts.all()[index]
	case s.Continuous:
		return Real(-1, 1)
	}
	return Choice(s.Actions)
}

// MaskLength is the length of the mask that Observe fills in, which is 0 unless the shape is Masked.
func (s Shape) MaskLength() (length int) {
	if !s.Masked {
		return 0
	}
	for i := range s.Values() {
		length += s.Part(i).MaskLength()
	}
	return length
}

// checkParts is Check for the actions of a shape that lists Parts.
func (s Shape) checkParts() error {
	if s.Actions != 0 || s.Continuous || s.Described {
		return errors.New("the parts say all that there is to an action, so it can have no number of actions, and be neither continuous nor described")
	}
	choices := 0
	for i, part := range s.Parts.all() {
		if err := part.check(); err != nil {
			return fmt.Errorf("part %d of an action %w", i, err)
		}
		if part.Masked && !s.Masked {
			return fmt.Errorf("part %d of an action is masked, and the shape is not", i)
		}
		choices += part.MaskLength()
	}
	if s.Masked && choices == 0 {
		return errors.New("the shape is masked, and no part is a choice or a masked whole number")
	}
	return validate.First(
		validate.Between("the number of parts", s.Parts.Len(), 1, mostValues),
		validate.Between("the number of choices, of all the parts together,", choices, 0, mostValues),
	)
}
