package task

import (
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// An Exporter is an Evaluator whose task's policies can be written as ONNX. Its
// flags are not set and it is not prepared: the policy file must be enough.
type Exporter interface {
	// Export returns a graph whose Doc says what is left to its caller.
	Export(policy *policyfile.File) (*onnx.Graph, error)
}

// A ForecastExporter is the same for a task whose policy files hold a forecaster.
type ForecastExporter interface {
	// ExportForecaster uses the weights of a client, which may be left unnamed.
	ExportForecaster(policy *policyfile.File, client string) (*onnx.Graph, error)
}

// ExportPPO returns the graph of a policy from TrainPPO. Its doc says what the
// policy does and what its actions are, and seen what its observations are.
func ExportPPO(file *policyfile.File, shape envs.Shape, doc, seen string) (*onnx.Graph, error) {
	policy, err := ppo.LoadPolicy(file, shape)
	if err != nil {
		return nil, err
	}
	g := &onnx.Graph{Doc: doc}
	policy.Export(g.Input("observation", onnx.Float32, onnx.Batch(shape.Seen()), seen))
	return g, nil
}
