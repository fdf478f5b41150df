package forecast

import (
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// ExportForecaster implements task.ForecastExporter.
func (*scenario) ExportForecaster(file *policyfile.File, client string) (*onnx.Graph, error) {
	policy, err := load(file)
	if err != nil {
		return nil, err
	}
	return policy.Forecaster.Export(client)
}
