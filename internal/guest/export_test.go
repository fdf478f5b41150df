package guest

import (
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/lockstep"
	"github.com/troupe/troupe/internal/nn/nntest"
	"github.com/troupe/troupe/internal/onnx/onnxtest"
	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/ppo"
	"github.com/troupe/troupe/internal/random"
)

func TestExportsGiveTheSameActions(t *testing.T) {
	onnxtest.Require(t)
	continuous := envs.Shape{Observations: 6, Hints: 1, Actions: 3, Continuous: true}
	for _, d := range []lockstep.Description{
		{Name: "masked", Shape: envs.Shape{Observations: 6, Hints: 1, Actions: 4, Masked: true}},
		{Name: "plain", Shape: continuous},
		{Name: "scaled", Shape: continuous, Low: []float32{-2, 0, 5}, High: []float32{2, 0.1, 5}},
	} {
		model, rng := ppo.NewModel(d.Shape, []int{8}), random.Source(1)
		params := model.Initial(1)
		for i, x := range nntest.Normal(&rng, 1, len(params.Policy)).Data { // so that some actions are clipped, and some not
			params.Policy[i] = x / 2
		}
		file, _ := policyfile.New("test", model.Policy(&params).Tensors(), settings{format, d, 1})
		policy, err := Load(file)
		if err != nil {
			t.Fatal(err)
		}
		graph, err := new(Evaluation).Export(file)
		if err != nil {
			t.Fatal(err)
		}
		states := onnxtest.Draw(d.Shape, 200, 20)
		var want []float32
		states.Each(func(observation []float32, allowed []bool) {
			if !d.Masked {
				allowed = nil
			}
			row, err := policy.Act(observation, allowed)
			if want = append(want, row...); err != nil {
				t.Fatal(err)
			}
		})
		t.Log(d.Name, onnxtest.Match(t, d.Name, onnxtest.Run(t, graph, states.Feed(states.Rows))[0]["action"], want, 1))
	}
}
