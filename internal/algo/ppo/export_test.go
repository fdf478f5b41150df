package ppo

import (
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/encoding/onnx/onnxtest"
	"github.com/troupe/troupe/internal/numeric/random"
)

func TestONNXRuntimeActsAsThePolicyDoes(t *testing.T) {
	for name, c := range map[string]struct {
		envs.Shape
		Settings
	}{
		"tanh":         {envs.Shape{Observations: 7, Hints: 2, Actions: 3}, Settings{Hidden: []int{16, 8}}},
		"relu, masked": {envs.Shape{Observations: 5, Actions: 9, Masked: true}, Settings{Hidden: []int{16}, ReLU: true}},
		"described":    {envs.Shape{Observations: 27, Hints: 3, Actions: 6, Masked: true, Described: true}, Settings{Hidden: []int{8}}},
		"attention":    {envs.Shape{Observations: 27, Hints: 3, Actions: 6, Masked: true, Described: true}, Settings{Hidden: []int{8}, Attention: true}},
	} {
		t.Run(name, func(t *testing.T) {
			m := c.Model(c.Shape)
			rng := random.New(1, name)
			params := m.Initial(1)
			for i := range params.Policy {
				params.Policy[i] = float32(0.3 * rng.Normal())
			}
			for i := range params.Observations.Mean {
				params.Observations.Mean[i] = float32(rng.Normal())
				params.Observations.Deviation[i] = float32(rng.Uniform(0.1, 2))
			}
			policy := m.Policy(&params)
			g := &onnx.Graph{Doc: name}
			states := onnxtest.Draw(c.Shape, 200, 8)
			policy.Export(g.Input("observation", onnx.Float32, onnx.Batch(c.Seen()), "Anything."))

			nothing := states.Feed(1)
			clear(nothing["allowed"].Data)
			got := onnxtest.Run(t, g, states.Feed(200), nothing)
			states.MatchChances(t, got[0], policy.Chances())
			if c.Masked {
				onnxtest.Match(t, "probabilities with nothing allowed", got[1]["probabilities"], make([]int, c.Actions), 1)
				onnxtest.Match(t, "action with nothing allowed", got[1]["action"], []int{-1}, 1)
			}
		})
	}
}
