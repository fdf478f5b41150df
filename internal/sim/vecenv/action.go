package vecenv

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/numeric/random"
)

// An action travels as a row of float32, with a value for each of its parts.

// Width is the length of an action's row. A lone discrete action is its number.
func Width(shape envs.Shape) int { return shape.Values() }

// IsList reports whether a simulator takes an action as a list, and not as one number.
func IsList(shape envs.Shape) bool { return shape.Continuous || shape.Parts.Len() > 0 }

// Action returns the action that a row stands for.
func Action[A envs.Action](row []float32) (action A) {
	switch a := any(&action).(type) {
	case *int:
		*a = int(row[0])
	case *[]float32:
		*a = row
	}
	return action
}

// Row appends the row that stands for an action.
func Row[A envs.Action](dst []float32, action A) []float32 {
	if values, ok := any(action).([]float32); ok {
		return append(dst, values...)
	}
	return append(dst, float32(any(action).(int)))
}

// CheckKind returns an error unless a shape's actions are of type A.
func CheckKind[A envs.Action](shape envs.Shape) error {
	_, isList := any(*new(A)).([]float32)
	switch {
	case isList == IsList(shape):
		return nil
	case isList:
		return errors.New("the shape is not Continuous and has no Parts, so an action must be an int")
	case shape.Continuous:
		return errors.New("the shape is Continuous, so an action must be a []float32")
	}
	return errors.New("the shape has Parts, so an action must be a []float32")
}

// cutMask returns a part's own truth values, with which a mask begins, and the rest. An empty mask stays empty.
func cutMask(part envs.Part, allowed []bool) (own, rest []bool) {
	length := min(part.MaskLength(), len(allowed))
	return allowed[:length], allowed[length:]
}

// CheckMask returns an error unless a mask of the right length allows something
// for every part. Its text follows "the simulator" or "the mask".
func CheckMask(shape envs.Shape, allowed []bool) error {
	var own []bool
	for i := 0; len(allowed) > 0; i++ {
		own, allowed = cutMask(shape.Part(i), allowed)
		switch {
		case len(own) == 0 || slices.Contains(own, true):
		case shape.Parts.Len() > 0:
			return fmt.Errorf("allows no value for part %d of an action", i)
		default:
			return errors.New("allows no action")
		}
	}
	return nil
}

// Random appends an allowed action, drawn uniformly. Allowed may be empty.
func Random(dst []float32, shape envs.Shape, allowed []bool, rng *random.Source) []float32 {
	var own []bool
	for i := range shape.Values() {
		part := shape.Part(i)
		own, allowed = cutMask(part, allowed)
		if part.Kind == envs.KindReal {
			dst = append(dst, float32(rng.Uniform(part.Low, part.High)))
			continue
		}
		isMasked := slices.Contains(own, true)
		index := rng.IntN(part.Count())
		for isMasked && !own[index] {
			index = rng.IntN(part.Count())
		}
		dst = append(dst, float32(part.Low+float64(index)))
	}
	return dst
}

// Admit returns an error unless a policy could have taken an action. A real value
// is clipped to its bounds, as a policy's is.
func Admit(action []float32, shape envs.Shape, allowed []bool) error {
	isNotFinite := func(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }
	if len(action) != shape.Values() || slices.ContainsFunc(action, isNotFinite) {
		return fmt.Errorf("the action %.6g is not %d finite numbers", action, shape.Values())
	}
	var own []bool
	for i, value := range action {
		part := shape.Part(i)
		own, allowed = cutMask(part, allowed)
		x := float64(value)
		fault := ""
		switch {
		case part.Kind == envs.KindReal:
			action[i] = min(max(value, float32(part.Low)), float32(part.High))
		case x != math.Floor(x):
			fault = "is not a whole number"
		case x < part.Low || x > part.High:
			fault = fmt.Sprintf("is not from %.0f to %.0f", part.Low, part.High)
		case len(own) > 0 && !own[int(x-part.Low)]:
			fault = "is not allowed"
		}
		if fault != "" && shape.Parts.Len() > 0 {
			return fmt.Errorf("the value %.9g, for part %d of the action, %s", value, i, fault)
		}
		if fault != "" {
			return fmt.Errorf("the action %.0f %s", value, fault)
		}
	}
	return nil
}
