package upf

import (
	"fmt"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/algo/dqn"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/store/policyfile"
)

const whole = "Nothing stays outside the graph, but the caller keeps each pool's state between decisions."

// Export implements task.Exporter. The graph is the whole controller, since the
// network alone is of no use without the smoothing, the headroom and the feedback around it.
func (*scenario) Export(file *policyfile.File) (*onnx.Graph, error) {
	t, err := load(file)
	if err != nil {
		return nil, err
	}
	s := &t.saved
	pool := &t.Pool
	g := &onnx.Graph{Doc: fmt.Sprintf("Scales pools of %d to %d pods with %d slots each, given a reading every %v.\n", pool.MinPods, pool.MaxPods, pool.Slots, pool.DecideEvery)}
	if s.Correction != nil {
		t.exportCorrection(g)
		return g, nil
	}
	if s.Ours == nil {
		return g, exportPaper(g, file, s)
	}
	policy, err := ppo.LoadPolicy(file, upf.Shape)
	if err != nil {
		return nil, err
	}
	g.Doc += whole
	s.Ours.Family.Export(g, pool, s.Ours.Dial, func(observation, allowed onnx.Value) onnx.Value {
		chances := nn.ExportSoftmax(policy.ExportScores(observation, allowed), allowed)
		if s.Agent != "ppo" { // as in certain
			return nn.ExportChoice(chances, allowed).Unsqueeze(1).Equal(g.Range(upf.Shape.Actions)).As(onnx.Float32)
		}
		return chances
	})
	return g, nil
}

func (t *Trained) exportCorrection(g *onnx.Graph) {
	s := &t.saved
	correct := func(name string) func(onnx.Value) onnx.Value {
		return func(inputs onnx.Value) onnx.Value { return newNetwork(name).export(t.weights[name], inputs) }
	}
	networks := upf.Networks{Reacting: correct(reactingNetwork), Ahead: correct(aheadNetwork)}
	if s.Forecaster != nil {
		networks.Forecast = func(history onnx.Value, leads []int) onnx.Value {
			return s.Forecaster.ExportMedians(history, s.Lookahead.Step, leads)
		}
	}
	controller := *s.Correction
	controller.Lookahead = s.Lookahead
	g.Doc += whole
	controller.Export(g, &t.Pool, networks)
}

func exportPaper(g *onnx.Graph, file *policyfile.File, s *saved) error {
	var score func(observation, allowed onnx.Value) onnx.Value
	output := "probabilities"
	doc := "The probabilities of waiting, starting a pod and stopping one."
	if s.Agent == "dqn" {
		model, weights, err := dqn.Load(file, upf.PaperShape)
		if err != nil {
			return err
		}
		output = "values"
		doc = "The values of waiting, starting a pod and stopping one, allowed or not."
		score = func(observation, _ onnx.Value) onnx.Value { return model.Export(weights, observation) }
	} else {
		policy, err := ppo.LoadPolicy(file, upf.PaperShape)
		if err != nil {
			return err
		}
		score = func(x, allowed onnx.Value) onnx.Value {
			return nn.ExportSoftmax(policy.ExportScores(x, allowed), allowed)
		}
	}
	if s.Paper.Learning != nil {
		g.Doc += "The graph takes the likeliest action of the saved weights. In Troupe this agent draws its\nactions and goes on learning as it acts, which stays outside."
	} else {
		g.Doc += whole
	}
	var scores onnx.Value
	upf.PaperAgent{}.Export(g, &s.Pool, s.Paper.Headroom, func(observation, allowed onnx.Value) onnx.Value {
		scores = score(observation, allowed)
		return nn.ExportChoice(scores, allowed)
	})
	g.Output(output, scores, onnx.Batch(upf.PaperShape.Actions), doc)
	return nil
}
