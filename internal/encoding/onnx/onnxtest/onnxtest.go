// Package onnxtest has models checked by the onnx package and run by onnxruntime,
// in Python, for tests.
package onnxtest

import (
	"bytes"
	_ "embed" // for run.py
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/troupe/troupe/internal/encoding/onnx"
)

// Variable names a Python that has onnx, onnxruntime and safetensors.
const Variable = "TROUPE_ONNX_PYTHON"

// Tolerance is how far another runtime's outputs may be from ours.
const Tolerance = 1e-5

//go:embed run.py
var runner string

// Require skips a test unless Variable is set.
func Require(t testing.TB) {
	t.Helper()
	if os.Getenv(Variable) == "" {
		t.Skipf("%s does not name a Python with onnx, onnxruntime and safetensors: .ci/onnx installs one", Variable)
	}
}

// Python runs a program, gives it one value as JSON, and reads another from it.
func Python(t testing.TB, program string, in, out any, args ...string) {
	t.Helper()
	Require(t)
	text, err := json.Marshal(in)
	if err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	python := exec.CommandContext(t.Context(), os.Getenv(Variable), append([]string{"-c", program}, args...)...)
	python.Stdin = bytes.NewReader(text)
	python.Stderr = &log
	if text, err = python.Output(); err == nil {
		err = json.Unmarshal(text, out)
	}
	if err != nil || log.Len() > 0 { // a user would see the runtime's warnings too
		t.Fatalf("python: %v\n%s", err, &log)
	}
}

// A Number travels as text, since JSON has no NaN.
type Number float64

// MarshalText implements encoding.TextMarshaler.
func (n Number) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(n), 'g', -1, 64), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Number) UnmarshalText(text []byte) error {
	x, err := strconv.ParseFloat(string(text), 64)
	*n = Number(x)
	return err
}

// A Tensor is row-major data of any type.
type Tensor struct {
	Shape []int
	Data  []Number
}

// Of returns a tensor. Without a shape it is a scalar.
func Of[T float32 | float64 | int](data []T, shape ...int) Tensor {
	t := Tensor{Shape: shape, Data: make([]Number, len(data))}
	for i, x := range data {
		t.Data[i] = Number(x)
	}
	return t
}

// Tensors are a model's inputs or outputs, by name.
type Tensors map[string]Tensor

// Run returns a graph's outputs for each feed. A controller's state is carried from one to the next.
func Run(t testing.TB, g *onnx.Graph, feeds ...Tensors) []Tensors {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.onnx")
	if err := os.WriteFile(path, g.Encode("test", "troupe", "0"), 0o666); err != nil {
		t.Fatal(err)
	}
	return RunFile(t, path, feeds...)
}

// RunFile is Run for a model that has been written.
func RunFile(t testing.TB, path string, feeds ...Tensors) (outputs []Tensors) {
	t.Helper()
	Python(t, runner, feeds, &outputs, path)
	return outputs
}

// Match requires that a tensor is within Tolerance of ours, in units of scale, and
// NaN just where ours is. It returns the largest difference in those units.
func Match[T float32 | float64 | int](t testing.TB, what string, got Tensor, ours []T, scale float64) (worst float64) {
	t.Helper()
	if len(got.Data) != len(ours) || len(ours) == 0 {
		t.Fatalf("%s has %d elements, and ours %d", what, len(got.Data), len(ours))
	}
	for i, x := range ours {
		theirs := float64(got.Data[i])
		want := float64(x)
		if theirs == want || math.IsNaN(theirs) && math.IsNaN(want) {
			continue
		}
		worst = max(worst, math.Abs(theirs-want)/scale)
		if !(worst <= Tolerance) {
			t.Fatalf("%s[%d] is %v, and ours %v, on a scale of %v", what, i, theirs, want, scale)
		}
	}
	return worst
}

// Joined returns one output of many feeds, end to end.
func Joined(outputs []Tensors, name string) (all Tensor) {
	for _, o := range outputs {
		all.Data = append(all.Data, o[name].Data...)
	}
	return all
}
