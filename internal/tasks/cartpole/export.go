package cartpole

import (
	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// Export implements task.Exporter.
func (*scenario) Export(file *policyfile.File) (*onnx.Graph, error) {
	return task.ExportPPO(file, cartpole.Simulator{}.Shape(),
		"Balances a pole: action 0 pushes the cart left, and 1 right. Nothing stays outside the graph.",
		"The cart's position (m) and velocity (m/s), and the pole's angle (rad) and angular velocity (rad/s).")
}
