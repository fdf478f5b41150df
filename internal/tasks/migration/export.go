package migration

import (
	"fmt"

	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
	"github.com/troupe/troupe/internal/tasks/task"
)

// Export implements task.Exporter.
func (*scenario) Export(file *policyfile.File) (*onnx.Graph, error) {
	var s saved
	if err := file.Settings(&s); err != nil {
		return nil, err
	}
	if s.Worth {
		return exportWorth(file)
	}
	shape, err := s.shape()
	if err != nil {
		return nil, err
	}
	if s.Paper != nil {
		shape.Masked = true // in use, though not in training, a host that was tried is masked
		return task.ExportPPO(file, shape,
			"Names the new host of one VNF, by its place among the hosting nodes.\nThe forecast, the choice of VNFs to move and the test of whether a host fits stay outside the graph.",
			"Each node's CPU, memory, whether it is the present host, and the delay to spare there; then the VNF's CPU, memory and tries.")
	}
	return task.ExportPPO(file, shape,
		"Chooses one change from a menu of changes to the hosts; change 0 ends the slot.\nThe forecast, and the search that draws up the menu and works out each change's effects, stay outside the graph.",
		fmt.Sprintf("%d changes of %d features each, one after another.", shape.Actions, shape.Seen()/shape.Actions))
}

func exportWorth(file *policyfile.File) (*onnx.Graph, error) {
	worth, err := loadWorth(file)
	if err != nil {
		return nil, err
	}
	count := len(worth.Changes)
	weights := make([]float32, count)
	for i, weight := range worth.Changes {
		weights[i] = float32(weight)
	}
	g := &onnx.Graph{Doc: "Gives what a change to the hosts adds to the cost of later slots.\n" +
		"The forecast, its reshaping, and the search that draws up the changes and works out their features, stay outside the graph."}
	features := g.Input("features", onnx.Float32, onnx.Batch(count), "A change's features, in the order of envs/migration/worth.go.")
	g.Output("worth", features.Mul(onnx.Constant(g, worthTensor, weights, count)).Sum(1), onnx.Batch(1), "What to add to the change's cost.")
	return g, nil
}

// ExportForecaster implements task.ForecastExporter. A client is a slice, and its columns are chains.
func (*scenario) ExportForecaster(file *policyfile.File, options task.ForecastExport) (*onnx.Graph, error) {
	f, err := loadForecaster(file)
	if err != nil {
		return nil, err
	}
	return f.Export(bigru.ExportOptions(options))
}
