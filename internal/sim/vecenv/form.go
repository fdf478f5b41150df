package vecenv

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// A Form is how a simulator arranges the values of an action: any JSON of lists and
// objects, with each value's position in its place, as in {"port": 0, "rates": [1, 2]}.
type Form struct {
	position int
	list     []Form
	object   map[string]Form
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Form) UnmarshalJSON(text []byte) error {
	switch text[0] {
	case '[':
		return json.Unmarshal(text, &f.list)
	case '{':
		return json.Unmarshal(text, &f.object)
	}
	return json.Unmarshal(text, &f.position)
}

// MarshalJSON implements json.Marshaler.
func (f Form) MarshalJSON() ([]byte, error) {
	return json.Marshal(f.Fill(func(position int) any { return position }))
}

// MarshalBinary is how a form travels in a job.
func (f Form) MarshalBinary() ([]byte, error) { return json.Marshal(f) }

// UnmarshalBinary undoes MarshalBinary.
func (f *Form) UnmarshalBinary(data []byte) error { return json.Unmarshal(data, f) }

// Fill returns the form with its values, to be sent as JSON.
func (f Form) Fill(value func(position int) any) any {
	switch {
	case f.list != nil:
		list := make([]any, len(f.list))
		for i, part := range f.list {
			list[i] = part.Fill(value)
		}
		return list
	case f.object != nil:
		object := map[string]any{}
		for key, part := range f.object {
			object[key] = part.Fill(value)
		}
		return object
	}
	return value(f.position)
}

// Read undoes Fill, on decoded JSON. It reports whether that has the form.
func (f Form) Read(action any, values []float64) bool {
	switch action := action.(type) {
	case []any:
		return f.list != nil && slices.EqualFunc(f.list, action, func(part Form, a any) bool { return part.Read(a, values) })
	case map[string]any:
		return f.object != nil && maps.EqualFunc(f.object, action, func(part Form, a any) bool { return part.Read(a, values) })
	case float64:
		if f.list == nil && f.object == nil {
			values[f.position] = action
			return true
		}
	}
	return false
}

// An Array is a rectangular part of a Form.
type Array struct {
	Path      string // such as ".rates", and empty for the whole
	Shape     []int
	Positions []int64 // row by row
}

var plainKey = regexp.MustCompile(`^\w+$`)

// Arrays cuts the form into as few as it can, for a model whose outputs are tensors.
func (f Form) Arrays() (arrays []Array) {
	if f.list == nil && f.object == nil {
		return []Array{{Positions: []int64{int64(f.position)}}}
	}
	add := func(key string, parts []Array) {
		for _, a := range parts {
			arrays = append(arrays, Array{Path: "." + key + a.Path, Shape: a.Shape, Positions: a.Positions})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(f.object)) {
		parts := f.object[key].Arrays()
		if !plainKey.MatchString(key) {
			key = strconv.Quote(key)
		}
		add(key, parts)
	}
	var positions []int64
	even := len(f.list) > 0
	for i, part := range f.list {
		parts := part.Arrays()
		add(strconv.Itoa(i), parts)
		even = even && len(parts) == 1 && parts[0].Path == "" && slices.Equal(parts[0].Shape, arrays[0].Shape)
		if even {
			positions = append(positions, parts[0].Positions...)
		}
	}
	if even {
		return []Array{{Path: "", Shape: append([]int{len(f.list)}, arrays[0].Shape...), Positions: positions}}
	}
	return arrays
}

// Arrays are those of an action that is a list, whether or not it has a form.
func (d Description) Arrays() []Array {
	if d.Form != nil {
		return d.Form.Arrays()
	}
	positions := make([]int64, d.Values())
	for j := range positions {
		positions[j] = int64(j)
	}
	return []Array{{Shape: []int{len(positions)}, Positions: positions}}
}

// checkForm returns an error unless each action has one spelling.
func (d Description) checkForm() error {
	if d.Form == nil && len(d.Sizes)+len(d.Starts) == 0 {
		return nil
	}
	if d.Form == nil || len(d.Sizes) != len(d.Starts) || IsList(d.Shape) != (len(d.Sizes) == 0) {
		return errors.New("a form goes with sizes and starts of one length if the actions are discrete, and with neither if they are continuous or have parts")
	}
	product := 1
	for j, size := range d.Sizes {
		if size < 1 || size > d.Actions || math.Abs(float64(d.Starts[j])) > 1<<52 {
			return fmt.Errorf("value %d of an action cannot have %d choices from %d", j, size, d.Starts[j])
		}
		product = min(product*size, d.Actions+1)
	}
	if !IsList(d.Shape) && product != d.Actions {
		return fmt.Errorf("the product of the sizes must be the number of actions, %d", d.Actions)
	}
	var positions []int64
	for _, a := range d.Form.Arrays() {
		positions = append(positions, a.Positions...)
	}
	slices.Sort(positions)
	if n := d.Values(); len(positions) != n || len(slices.Compact(positions)) != n || positions[0] != 0 || positions[n-1] != int64(n-1) {
		return fmt.Errorf("the form must hold each position from 0 to %d once", n-1)
	}
	return nil
}

// Values is how many numbers an action has, in the simulator's own terms.
func (d Description) Values() int { return max(Width(d.Shape), len(d.Sizes)) }

// Spell returns the values that a discrete action stands for. The last changes fastest.
func (d Description) Spell(action int) []int {
	if len(d.Sizes) == 0 {
		return []int{action}
	}
	values := make([]int, len(d.Sizes))
	for j, size := range slices.Backward(d.Sizes) {
		values[j] = d.Starts[j] + action%size
		action /= size
	}
	return values
}

// Number undoes Spell, for a simulator that has Sizes. Its error follows "action".
func (d Description) Number(values []float64) (action int, _ error) {
	for j, size := range d.Sizes {
		x := values[j] - float64(d.Starts[j])
		if x != math.Floor(x) || x < 0 || x >= float64(size) {
			return 0, fmt.Errorf("has %v where it needs a whole number from %d to %d", values[j], d.Starts[j], d.Starts[j]+size-1)
		}
		action = action*size + int(x)
	}
	return action, nil
}
