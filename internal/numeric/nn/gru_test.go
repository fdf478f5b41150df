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
	const batch = 3
	for _, reversed := range []bool{false, true} {
		for _, steps := range []int{1, 7} {
			var layout nn.Layout
			x := layout.Add("x", steps*batch, 4, 1)
			gru := nn.NewGRU(&layout, "gru", 4, 11, reversed)
			for _, read := range []func(*nn.Tape, *nn.Value, int) *nn.Value{gru.Forward, gru.States} {
				nntest.CheckModel(t, &layout, func(tape *nn.Tape) *nn.Value {
					return read(tape, nn.Parameter(tape, &x), batch)
				})
			}
		}
	}
}

func TestAResumedGRUForgetsWhereASequenceEnds(t *testing.T) {
	const steps, batch, hidden = 4, 2, 5
	rng := random.New(1, "test")
	var layout nn.Layout
	x := layout.Add("x", steps*batch, 3, 1)
	gru := nn.NewGRU(&layout, "gru", 3, hidden, false)
	first := nntest.Normal(&rng, batch, hidden)
	ended := []bool{false, false, true, false, false, false, false, true}
	resume := func(tape *nn.Tape) *nn.Value { return gru.Resume(tape, nn.Parameter(tape, &x), first, ended) }
	nntest.CheckModel(t, &layout, resume)

	tape := new(nn.Tape)
	tape.Act(nn.NewWeights(&layout, layout.Initial(rng)))
	resumed := resume(tape).Slice(2*batch, 4*batch)
	fresh := gru.States(tape, tape.Input(tape.Weight(&x).Slice(2*batch, 4*batch)), batch)
	for row := range fresh.Rows() {
		hasForgotten := cmp.Equal(resumed.Row(row), fresh.Row(row), cmpopts.EquateApprox(0, 1e-6))
		if hasForgotten != (row%batch == 0) {
			t.Errorf("row %d is %v, and from a state of 0 %v", row, resumed.Row(row), fresh.Row(row))
		}
	}
}

func TestAGRUCanReadItsOwnOutput(t *testing.T) {
	for _, reversed := range []bool{false, true} {
		var layout nn.Layout
		first := layout.Add("first", 3, 4, 1)
		gru := nn.NewGRU(&layout, "gru", 4, 6, reversed)
		head := nn.NewDense(&layout, "head", 6, 4, 1)
		nntest.CheckModel(t, &layout, func(tape *nn.Tape) *nn.Value {
			sequence := gru.Start(tape, 6, 3)
			x := nn.Parameter(tape, &first)
			for range 4 {
				x = head.Forward(tape, sequence.Next(tape, x))
			}
			sequence.Next(tape, x) // one step leads nowhere, and one is never read
			return x
		})
	}
}

func TestAGRUGivesTheSameStatesStepByStep(t *testing.T) {
	const steps, batch = 5, 2
	rng := random.New(1, "test")
	var layout nn.Layout
	gru := nn.NewGRU(&layout, "gru", 4, 6, false)
	x := nntest.Normal(&rng, steps*batch, 4)
	tape := new(nn.Tape)
	tape.Act(nn.NewWeights(&layout, layout.Initial(rng)))
	var states []float32
	sequence := gru.Start(tape, steps, batch)
	for i := range steps {
		states = append(states, sequence.Next(tape, tape.Input(x.Slice(i*batch, (i+1)*batch))).Data...)
	}
	if diff := cmp.Diff(gru.States(tape, tape.Input(x), batch).Data, states); diff != "" {
		t.Error(diff)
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

		tape := new(nn.Tape)
		w := nn.NewWeights(&layout, convert(torch.Weights, true))
		grad := make([]float32, layout.Size)
		tape.Learn(w, grad)
		h := gru.Forward(tape, tape.Input(nn.Matrix{Cols: inputs, Data: torch.X}), batch)
		tape.AddGrad(h, own(torch.DH))
		tape.Backward()
		near := cmpopts.EquateApprox(0, 1e-6)
		if diff := cmp.Diff(own(torch.H), h.Matrix, near) + cmp.Diff(convert(torch.Gradients, false), grad, near); diff != "" {
			t.Error(suffix, diff)
		}
	}
}
