package nn_test

import (
	"testing"

	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/nn/nntest"
	"github.com/troupe/troupe/internal/numeric/random"
)

// square is a layer from outside the package: y = x².
func square(t *nn.Tape, x *nn.Value) *nn.Value {
	y := t.Zeros(x.Rows(), x.Cols)
	kernel.AddProduct(y.Data, x.Data, x.Data)
	return nn.Record(t, y, squareStep{x: x})
}

type squareStep struct{ x *nn.Value }

func (s *squareStep) Backward(t *nn.Tape, dy nn.Matrix) {
	kernel.Scale(dy.Data, dy.Data, 2)
	kernel.AddProduct(t.Grad(s.x).Data, dy.Data, s.x.Data)
}

func TestEachOperationMatchesFiniteDifferences(t *testing.T) {
	var layout nn.Layout
	first := layout.Add("a", 6, 5, 1)
	second := layout.Add("b", 6, 5, 1)
	dense := nn.NewDense(&layout, "dense", 5, 5, 1)
	dense.Activation = nn.Tanh
	attention := nn.NewAttention(&layout, "attention", 5, 5)
	rows := []int32{2, 0, 2, 5, 2, 1}
	allowed := make([]bool, 6*5)
	for i := range allowed {
		allowed[i] = i%3 > 0
	}

	for name, operation := range map[string]func(t *nn.Tape, a, b *nn.Value) *nn.Value{
		"add":                nn.Add,
		"add to itself":      func(t *nn.Tape, a, _ *nn.Value) *nn.Value { return nn.Add(t, a, a) },
		"product":            func(t *nn.Tape, a, b *nn.Value) *nn.Value { return nn.Mul(t, nn.Transpose(t, a), b) },
		"reshape":            func(t *nn.Tape, a, b *nn.Value) *nn.Value { return nn.Mul(t, a, nn.Reshape(t, b, 6)) },
		"concat":             func(t *nn.Tape, a, b *nn.Value) *nn.Value { return nn.Concat(t, a, b, a) },
		"columns":            func(t *nn.Tape, a, _ *nn.Value) *nn.Value { return nn.Columns(t, a, 1, 3) },
		"gather":             func(t *nn.Tape, a, _ *nn.Value) *nn.Value { return nn.Gather(t, a, rows) },
		"scatter":            func(t *nn.Tape, a, _ *nn.Value) *nn.Value { return nn.Scatter(t, a, rows, 8) },
		"softmax":            func(t *nn.Tape, a, _ *nn.Value) *nn.Value { return nn.Softmax(t, a, allowed) },
		"tanh":               func(t *nn.Tape, a, _ *nn.Value) *nn.Value { return nn.Add(t, a, nn.Tanh.Forward(t, a)) },
		"attention":          attention.Forward,
		"self-attention":     func(t *nn.Tape, a, _ *nn.Value) *nn.Value { return attention.Forward(t, a, a) },
		"within sets":        func(t *nn.Tape, a, _ *nn.Value) *nn.Value { return attention.Among(t, a, 2, nil) },
		"within masked sets": func(t *nn.Tape, a, _ *nn.Value) *nn.Value { return attention.Among(t, a, 3, allowed[:6]) },
		"conditioned":        func(t *nn.Tape, a, b *nn.Value) *nn.Value { return dense.Conditioned(t, a, nn.Gather(t, b, rows[:2])) },
		"a new layer":        func(t *nn.Tape, a, _ *nn.Value) *nn.Value { return square(t, a) },
		"a tanh that is used thrice": func(t *nn.Tape, a, _ *nn.Value) *nn.Value {
			h := dense.Forward(t, a)
			return nn.Concat(t, dense.Forward(t, h), h, dense.Forward(t, h))
		},
		"a result that is not used": func(t *nn.Tape, a, b *nn.Value) *nn.Value {
			dense.Forward(t, b)
			return a
		},
	} {
		t.Run(name, func(t *testing.T) {
			nntest.CheckModel(t, &layout, func(tape *nn.Tape) *nn.Value {
				return operation(tape, nn.Parameter(tape, &first), nn.Parameter(tape, &second))
			})
		})
	}
}

func TestActingRecordsNothing(t *testing.T) {
	rng := random.New(1, "test")
	var layout nn.Layout
	mlp := nn.NewMLP(&layout, "mlp", 4, []int{64}, nn.Tanh, 2, 1)
	w := nn.NewWeights(&layout, layout.Initial(rng))
	tape := new(nn.Tape)
	for _, learning := range []bool{true, false} {
		tape.Act(w)
		if learning {
			tape.Learn(w, make([]float32, layout.Size))
		}
		y := mlp.Forward(tape, tape.Input(nntest.Normal(&rng, 3, 4)))
		if y.NeedsGrad() != learning {
			t.Errorf("learning is %v, but the output's need of a gradient is not", learning)
		}
	}
}
