package nn_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/nn/nntest"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func TestMLPGradientMatchesFiniteDifferences(t *testing.T) {
	var layout nn.Layout
	x := layout.Add("x", 11, 5, 1)
	mlp := nn.NewMLP(&layout, "mlp", 5, []int{64, 3, 7}, nn.Tanh, 3, 1) // fused, narrow and neither
	nntest.CheckModel(t, &layout, func(tape *nn.Tape) *nn.Value {
		return mlp.Forward(tape, nn.Parameter(tape, &x))
	})
}

func TestRectifiedLayers(t *testing.T) {
	var layout nn.Layout
	x := layout.Add("x", 2, 1, 0)
	mlp := nn.NewMLP(&layout, "mlp", 1, []int{2}, nn.ReLU, 1, 1)
	values := make([]float32, layout.Size)
	copy(x.In(values).Data, []float32{5, -7})
	copy(mlp[0].W.In(values).Data, []float32{1, -1})
	copy(mlp[1].W.In(values).Data, []float32{2, 3})

	grad := make([]float32, layout.Size)
	tape := new(nn.Tape)
	tape.Learn(nn.NewWeights(&layout, values), grad)
	y := mlp.Forward(tape, nn.Parameter(tape, &x))
	tape.AddGrad(y, nn.Matrix{Cols: 1, Data: []float32{1, 1}})
	tape.Backward()
	if !slices.Equal(y.Data, []float32{10, 21}) || !slices.Equal(x.In(grad).Data, []float32{2, -3}) {
		t.Error(y.Data, x.In(grad).Data)
	}
}

func TestMaskedActionsAreNeverChosen(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 20).Draw(t, "actions")
		logits := rapid.SliceOfN(rapid.Float32Range(-1e30, 1e30), n, n).Draw(t, "logits")
		allowed := rapid.SliceOfN(rapid.Bool(), n, n).Draw(t, "allowed")
		allowed[rapid.IntRange(0, n-1).Draw(t, "open")] = true
		p, logP := new(nn.Scratch).LogProbabilities(nn.Matrix{Cols: n, Data: logits}, allowed)

		var sum float64
		for i, x := range p.Data {
			sum += float64(x)
			if allowed[i] && !(math.Abs(math.Exp(float64(logP.Data[i]))-float64(x)) <= 1e-6) {
				t.Fatalf("p is %v but log p is %v", x, logP.Data[i])
			}
		}
		if !(math.Abs(sum-1) <= 1e-5) {
			t.Fatalf("probabilities sum to %v", sum)
		}
		for _, action := range []int{nn.Sample(p.Data, 0), nn.Sample(p.Data, 0.5), nn.Sample(p.Data, 1), nn.Best(logits, allowed)} {
			if !allowed[action] {
				t.Fatalf("chose masked action %d", action)
			}
		}
	})
}

func TestAdamsFirstStepIsTheRate(t *testing.T) {
	var layout nn.Layout
	layout.Add("w", 1, 16, 0)
	w := nn.NewWeights(&layout, make([]float32, 16))
	grad := make([]float32, 16)
	grad[0] = 30
	grad[1] = -40
	var adam nn.Adam
	if norm := adam.Step(w, grad, 0.1, 5); norm != 50 {
		t.Errorf("the norm is %v", norm)
	}
	if !(math.Abs(float64(w.Values[0])+0.1) <= 1e-5) || !(math.Abs(float64(w.Values[1])-0.1) <= 1e-5) || w.Values[2] != 0 {
		t.Errorf("weights are %v", w.Values[:3])
	}
	if !(math.Abs(float64(adam.Mean[0])-0.3) <= 1e-6) {
		t.Errorf("the clipped gradient left a mean of %v", adam.Mean[0])
	}
}

func TestGradientVisitsEveryRowOnce(t *testing.T) {
	var layout nn.Layout
	visits := layout.Add("visits", 1, 1000, 0)
	w := nn.NewWeights(&layout, make([]float32, layout.Size))
	var g nn.Gradient
	for _, n := range []int{1, 64, 257, 1000, 3} {
		rows := make([]int32, n)
		for i := range rows {
			rows[i] = int32(i)
		}
		grad, total := g.Sum(w, rows, func(tape *nn.Tape, rows []int32) float64 {
			for _, row := range rows {
				tape.WeightGrad(&visits).Data[row]++
			}
			return float64(len(rows))
		})
		if int(total) != n || !slices.Equal(grad[:n], slices.Repeat([]float32{1}, n)) || slices.Contains(grad[n:], 1) {
			t.Fatalf("%d rows gave a total of %v and %v", n, total, grad)
		}
	}
}
