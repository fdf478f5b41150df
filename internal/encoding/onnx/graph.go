// Package onnx builds ONNX models: a Graph is described by doing arithmetic on its
// inputs, and then encoded. It knows nothing of layers, policies or tasks, and
// cannot read or run a model.
package onnx

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// A Type is that of a tensor's elements, by ONNX's number for it.
type Type int

// The types that Troupe's models use.
const (
	Float32 Type = 1
	Int64   Type = 7
	Bool    Type = 9
	Float64 Type = 11
)

func (t Type) String() string {
	return map[Type]string{Float32: "float32", Int64: "int64", Bool: "bool", Float64: "float64"}[t]
}

// A Dim is the length of an axis: a number, or a name for one that the caller chooses.
type Dim struct {
	Size int
	Name string
}

func (d Dim) String() string {
	if d.Name != "" {
		return d.Name
	}
	return fmt.Sprint(d.Size)
}

// Batch returns a shape whose first axis has any length.
func Batch(sizes ...int) []Dim {
	shape := []Dim{{Name: "batch"}}
	for _, size := range sizes {
		shape = append(shape, Dim{Size: size})
	}
	return shape
}

// A Port is an input or an output.
type Port struct {
	Name, Doc string
	Type      Type
	Shape     []Dim // nil in the body of a Scan, where it is left to be inferred
}

// A Graph is a model in the making. Its zero value is empty.
type Graph struct {
	Doc      string // what it does, and what it leaves to its caller
	Metadata map[string]string
	body

	constants []constant
	scalars   map[string]Value // so that each is stored once
	names     int
}

type body struct {
	Inputs, Outputs []Port
	nodes           []node
}

type node struct {
	op              string
	inputs, outputs []string
	attributes      []Attribute
}

// An Attribute is a setting of an operator: an int, a string, or a []int.
type Attribute struct {
	Name  string
	Value any
}

type constant struct {
	Value
	shape []int
	data  []byte
}

// A Value is a tensor in a graph. Its zero value stands for an optional input that is left out.
type Value struct {
	Graph *Graph
	Type  Type
	name  string
}

func (g *Graph) value(kind string, t Type) Value {
	g.names++
	return Value{Graph: g, Type: t, name: fmt.Sprint(kind, "_", g.names)}
}

// Input adds an input.
func (g *Graph) Input(name string, t Type, shape []Dim, doc string) Value {
	g.Inputs = append(g.Inputs, Port{Name: name, Doc: doc, Type: t, Shape: shape})
	return Value{Graph: g, Type: t, name: name}
}

// Output makes a value an output.
func (g *Graph) Output(name string, v Value, shape []Dim, doc string) {
	g.nodes = append(g.nodes, node{op: "Identity", inputs: []string{v.name}, outputs: []string{name}})
	g.Outputs = append(g.Outputs, Port{Name: name, Doc: doc, Type: v.Type, Shape: shape})
}

// Constant adds row-major data to a graph. Without a shape it is a scalar.
func Constant[T float32 | float64 | int64 | bool](g *Graph, name string, data []T, shape ...int) Value {
	t := Bool
	switch any(data).(type) {
	case []float32:
		t = Float32
	case []float64:
		t = Float64
	case []int64:
		t = Int64
	}
	raw, _ := binary.Append(nil, binary.LittleEndian, data) // which fails only for other types
	c := constant{Value: g.value(name, t), shape: shape, data: raw}
	g.constants = append(g.constants, c)
	return c.Value
}

// Ints returns a constant vector.
func (g *Graph) Ints(values ...int) Value {
	data := make([]int64, len(values))
	for i, x := range values {
		data[i] = int64(x)
	}
	return Constant(g, "ints", data, len(data))
}

// Range returns the integers from 0 up to n, which may be a scalar Value.
func (g *Graph) Range(n Operand) Value { return g.Scalar(Int64, 0).Op("Range", n, 1) }

// Scalar returns a constant number.
func (g *Graph) Scalar(t Type, x float64) Value {
	switch t {
	case Float32:
		return scalar(g, float32(x))
	case Int64:
		return scalar(g, int64(x))
	case Bool:
		return scalar(g, x != 0)
	default:
		return scalar(g, x)
	}
}

func scalar[T float32 | float64 | int64 | bool](g *Graph, x T) Value {
	if g.scalars == nil {
		g.scalars = map[string]Value{}
	}
	key := fmt.Sprintf("%T %[1]v", x) // since NaN equals nothing
	if _, ok := g.scalars[key]; !ok {
		g.scalars[key] = Constant(g, "scalar", []T{x})
	}
	return g.scalars[key]
}

// Node applies an operator, and returns a result of each type.
func (g *Graph) Node(op string, types []Type, inputs []Value, attributes ...Attribute) (results []Value) {
	n := node{op: op, attributes: attributes}
	for _, v := range inputs {
		n.inputs = append(n.inputs, v.name)
	}
	for _, t := range types {
		v := g.value(op, t)
		results = append(results, v)
		n.outputs = append(n.outputs, v.name)
	}
	g.nodes = append(g.nodes, n)
	return results
}

// Scan goes along the first axis of some sequences. Each step turns the state and
// an element of each into the next state. Scan returns all the states but the
// first, stacked along a new first axis.
// If a step returns more values after the state, those are stacked instead.
func (g *Graph) Scan(state, sequences []Value, step func(state, elements []Value) []Value) []Value {
	outer := g.body
	given := slices.Concat(state, sequences)
	g.body = body{}
	inner := make([]Value, len(given))
	for i, v := range given {
		inner[i] = g.Input(g.value("in", v.Type).name, v.Type, nil, "")
	}
	results := step(inner[:len(state)], inner[len(state):])
	if len(results) == len(state) {
		results = slices.Repeat(results, 2) // carried on, and stacked
	}
	var types []Type
	for _, v := range results {
		g.Output(g.value("out", v.Type).name, v, nil, "")
		types = append(types, v.Type)
	}
	steps := g.body
	g.body = outer
	return g.Node("Scan", types, given, Attribute{Name: "body", Value: steps}, Attribute{Name: "num_scan_inputs", Value: len(sequences)})[len(state):]
}
