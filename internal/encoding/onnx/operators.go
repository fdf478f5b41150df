package onnx

// An Operand is a Value, or an int or float64 that takes the type of the Value
// that it meets. Operands broadcast as in NumPy.
type Operand = any

func (v Value) like(o Operand) Value {
	switch x := o.(type) {
	case int:
		return v.Graph.Scalar(v.Type, float64(x))
	case float64:
		return v.Graph.Scalar(v.Type, x)
	default:
		return o.(Value)
	}
}

// Op applies the operator with a name to v and the rest, which are Operands and
// Attributes. The result has the type of v.
func (v Value) Op(name string, rest ...any) Value { return v.op(name, v.Type, rest...) }

func (v Value) op(name string, result Type, rest ...any) Value {
	inputs := []Value{v}
	attributes := []Attribute(nil)
	for _, o := range rest {
		if a, ok := o.(Attribute); ok {
			attributes = append(attributes, a)
		} else {
			inputs = append(inputs, v.like(o))
		}
	}
	return v.Graph.Node(name, []Type{result}, inputs, attributes...)[0]
}

// Add is v + o.
func (v Value) Add(o Operand) Value { return v.Op("Add", o) }

// Sub is v − o.
func (v Value) Sub(o Operand) Value { return v.Op("Sub", o) }

// Mul is v·o.
func (v Value) Mul(o Operand) Value { return v.Op("Mul", o) }

// Div is v/o, which for integers rounds towards 0.
func (v Value) Div(o Operand) Value { return v.Op("Div", o) }

// Min is the lesser of v and o.
func (v Value) Min(o Operand) Value { return v.Op("Min", o) }

// Max is the greater of v and o.
func (v Value) Max(o Operand) Value { return v.Op("Max", o) }

// Abs is |v|.
func (v Value) Abs() Value { return v.Op("Abs") }

// Inverse is 1/v.
func (v Value) Inverse() Value { return v.like(1).Div(v) }

// Complement is 1 − v.
func (v Value) Complement() Value { return v.like(1).Sub(v) }

// Lerp goes a share of the way from v to o.
func (v Value) Lerp(o Value, share Operand) Value { return v.Add(o.Sub(v).Mul(share)) }

// Less is v < o.
func (v Value) Less(o Operand) Value { return v.op("Less", Bool, o) }

// Greater is v > o.
func (v Value) Greater(o Operand) Value { return v.op("Greater", Bool, o) }

// AtLeast is v ≥ o.
func (v Value) AtLeast(o Operand) Value { return v.op("GreaterOrEqual", Bool, o) }

// Equal is v = o.
func (v Value) Equal(o Operand) Value { return v.op("Equal", Bool, o) }

// IsNumber is false for NaN.
func (v Value) IsNumber() Value { return v.op("IsNaN", Bool).Op("Not") }

// And is v ∧ o.
func (v Value) And(o Value) Value { return v.Op("And", o) }

// If is v where a condition holds, and otherwise o.
func (v Value) If(condition Value, o Operand) Value {
	return condition.op("Where", v.Type, v, v.like(o))
}

// As converts the elements.
func (v Value) As(t Type) Value { return v.op("Cast", t, Attribute{Name: "to", Value: int(t)}) }

// Sum adds along an axis, which remains with a length of 1.
func (v Value) Sum(axis int) Value { return v.Op("ReduceSum", v.Graph.Ints(axis)) }

// Least is Sum for the minimum.
func (v Value) Least(axis int) Value {
	return v.Op("ReduceMin", Attribute{Name: "axes", Value: []int{axis}})
}

// ArgMax returns the index of the first maximum along the last axis, which it removes.
func (v Value) ArgMax() Value {
	return v.op("ArgMax", Int64, Attribute{Name: "axis", Value: -1}, Attribute{Name: "keepdims", Value: 0})
}

// Sorted returns the n least along the last axis, in order.
func (v Value) Sorted(n int) Value {
	return v.Graph.Node("TopK", []Type{v.Type, Int64}, []Value{v, v.Graph.Ints(n)}, Attribute{Name: "largest", Value: 0})[0]
}

// Shape returns the lengths of the axes, as a vector.
func (v Value) Shape() Value { return v.op("Shape", Int64) }

// Reshape keeps the length of an axis that is given as 0, and works out one given as −1.
func (v Value) Reshape(shape ...int) Value { return v.Op("Reshape", v.Graph.Ints(shape...)) }

// Unsqueeze inserts an axis of length 1.
func (v Value) Unsqueeze(axis int) Value { return v.Op("Unsqueeze", v.Graph.Ints(axis)) }

// Squeeze removes an axis of length 1.
func (v Value) Squeeze(axis int) Value { return v.Op("Squeeze", v.Graph.Ints(axis)) }

// Transpose puts the axes in another order.
func (v Value) Transpose(axes ...int) Value {
	return v.Op("Transpose", Attribute{Name: "perm", Value: axes})
}

// Slice is v[from:to] along an axis, by Python's rules.
func (v Value) Slice(axis, from, to int) Value {
	return v.Op("Slice", v.Graph.Ints(from), v.Graph.Ints(to), v.Graph.Ints(axis))
}

// Concat joins values along an axis.
func Concat(axis int, values ...Value) Value {
	return values[0].Graph.Node("Concat", []Type{values[0].Type}, values, Attribute{Name: "axis", Value: axis})[0]
}

// Length returns that of an axis, as a scalar.
func (v Value) Length(axis int) Value { return v.Shape().Op("Gather", axis) }

// Mod is the remainder of Div, for integers that are not negative.
func (v Value) Mod(o Operand) Value { return v.Op("Mod", o) }
