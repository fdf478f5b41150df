package nn_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/nn/nntest"
	"github.com/troupe/troupe/internal/numeric/random"
)

func TestGRUGradientMatchesFiniteDifferences(t *testing.T) {
	for _, reversed := range []bool{false, true} {
		for _, steps := range []int{1, 7} {
			rng := random.New(1, "test")
			var layout nn.Layout
			gru := nn.NewGRU(&layout, "gru", 4, 19, reversed)
			w := nn.NewWeights(&layout, nntest.Normal(&rng, 1, layout.Size).Data)
			kernel.Scale(w.Values, w.Values, 0.3)
			w.Changed()
			x := nntest.Normal(&rng, steps*3, 4)
			dh := nntest.Normal(&rng, 3, 19)

			s := new(nn.Scratch)
			grad := make([]float32, layout.Size)
			gru.Accumulate(s, w, grad, gru.Forward(s, w, x, 3), s.Columns(dh, 0, dh.Cols))
			nntest.CheckGradient(t, w.Values, grad, func() float64 {
				s.Reset()
				return kernel.Dot(gru.Forward(s, w, x, 3).Output().Data, dh.Data)
			})
		}
	}
}

// testdata/gru.py wrote the reference.
func TestBidirectionalGRUMatchesPyTorch(t *testing.T) {
	const steps, batch, inputs, hidden = 6, 2, 3, 5
	var torch struct {
		X, DH, H           []float32
		Weights, Gradients map[string][]float32
	}
	if text, err := os.ReadFile("testdata/gru.json"); err != nil || json.Unmarshal(text, &torch) != nil {
		t.Fatal("cannot read the reference: ", err)
	}
	for direction, suffix := range []string{"_l0", "_l0_reverse"} {
		var layout nn.Layout
		gru := nn.NewGRU(&layout, "gru", inputs, hidden, direction == 1)
		// PyTorch stacks the gates, stores transposes, and gives r and z a second bias.
		convert := func(from map[string][]float32, addSecondBias bool) []float32 {
			values := make([]float32, layout.Size)
			gate := func(name string, i, cols int) nn.Matrix {
				return nn.Matrix{Cols: cols, Data: from[name+suffix]}.Slice(i*hidden, (i+1)*hidden)
			}
			for i := range 3 {
				kernel.Transpose(gru.Input[i].W.In(values), gate("weight_ih", i, inputs))
				kernel.Transpose(gru.Recurrent[i].In(values), gate("weight_hh", i, hidden))
				bias := gru.Input[i].B.In(values).Data
				copy(bias, gate("bias_ih", i, 1).Data)
				if addSecondBias && i < 2 {
					kernel.Add(bias, bias, gate("bias_hh", i, 1).Data)
				}
			}
			copy(gru.Bias.In(values).Data, gate("bias_hh", 2, 1).Data)
			return values
		}
		own := func(both []float32) nn.Matrix {
			return nn.Matrix{Cols: hidden, Data: slices.Clone(both)}.Slice(direction*batch, (direction+1)*batch)
		}

		s := new(nn.Scratch)
		w := nn.NewWeights(&layout, convert(torch.Weights, true))
		grad := make([]float32, layout.Size)
		tape := gru.Forward(s, w, nn.Matrix{Cols: inputs, Data: torch.X}, batch)
		gru.Accumulate(s, w, grad, tape, own(torch.DH))
		near := cmpopts.EquateApprox(0, 1e-6)
		if diff := cmp.Diff(own(torch.H), tape.Output(), near) + cmp.Diff(convert(torch.Gradients, false), grad, near); diff != "" {
			t.Error(suffix, diff)
		}
	}
}
