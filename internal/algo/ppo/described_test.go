package ppo

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/encoding/onnx/onnxtest"
	"github.com/troupe/troupe/internal/numeric/nn/nntest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/policyfile"
)

func rowsOf(count, width int) envs.Shape {
	return envs.Shape{Observations: count*width + 1, Hints: 1, Actions: count, Masked: true, Described: true}
}

// attending returns a stored policy with attention, whose weights are all well away from 0.
func attending(t *testing.T, shape envs.Shape) *Policy {
	model := Settings{Hidden: []int{8}, Attention: true}.Model(shape)
	params := model.Initial(1)
	rng := random.Source(1)
	for i := range params.Policy {
		params.Policy[i] = float32(0.5 * rng.Normal())
	}
	file, _ := policyfile.New("test", model.Policy(&params).Tensors(), nil)
	policy, err := LoadPolicy(file, shape)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestAMaskedRowIsAsIfItWereNotThere(t *testing.T) {
	const count, width = 7, 3
	policy := attending(t, rowsOf(count, width))
	for seed := range 50 {
		rng := random.New(1, "rows", seed)
		observation := nntest.Normal(&rng, count, width).Data
		allowed := make([]bool, count)
		var kept []float32
		for row := range allowed {
			allowed[row] = row == seed%count || rng.IntN(2) == 0
			if allowed[row] {
				kept = append(kept, observation[row*width:(row+1)*width]...)
			} else {
				observation[row*width+1] = math.MaxFloat32
			}
		}
		smaller, err := policy.Resized(rowsOf(len(kept)/width, width))
		if err != nil {
			t.Fatal(err)
		}
		want := smaller.Chances()(kept, nil)
		got := slices.DeleteFunc(policy.Chances()(observation, allowed), func(chance float32) bool { return chance == 0 })
		if !slices.Equal(got, want) {
			t.Fatalf("with the mask %v the chances are %v, and without those rows %v", allowed, got, want)
		}
	}
}

func TestOneGraphTakesAnyNumberOfRows(t *testing.T) {
	policy := attending(t, rowsOf(6, 3))
	g := &onnx.Graph{Doc: "Attends."}
	policy.ExportAnyRows(g, "Anything.")
	counts := []int{2, 6, 41}
	var states []*onnxtest.States
	var feeds []onnxtest.Tensors
	for i, count := range counts {
		states = append(states, onnxtest.Draw(rowsOf(count, 3), 20, 1))
		feeds = append(feeds, states[i].Feed(20))
	}
	for i, got := range onnxtest.Run(t, g, feeds...) {
		resized, err := policy.Resized(rowsOf(counts[i], 3))
		if err != nil {
			t.Fatal(err)
		}
		states[i].MatchChances(t, got, resized.Chances())
	}
}

func TestAttentionIsRefusedWhereItCannotBe(t *testing.T) {
	s := settings(1)
	s.Attention = true
	for want, shape := range map[string]envs.Shape{"actions are described": {Observations: 4, Actions: 2}, "4096": rowsOf(4097, 2)} {
		if err := s.CheckSizes(shape, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}
