package outside

import (
	"bufio"
	"context"
	"encoding/json"

	"github.com/troupe/troupe/internal/base/subprocess"
	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/internal/tasks/usersim"
)

// act is the command "policy act", which is "policy serve" for a parent process.
type act struct {
	Run string `arg:"" help:"A run folder, or its policy file."`
}

// Help gives the command's example.
func (*act) Help() string {
	return `The first line printed describes the simulator. Each later one answers a line, as POST /act does.

Examples:

  echo '{"observation": [0.04, -0.04, 0, 0]}' | policy act my-run`
}

func (c *act) Act(ctx context.Context, streams task.Streams) error {
	file, err := task.ReadPolicy(c.Run, name)
	if err != nil {
		return err
	}
	policy, err := usersim.Load(file)
	if err != nil {
		return err
	}
	endpoints, err := usersim.Server().Endpoints(c.Run, file, streams.Log)
	if err != nil {
		return err
	}
	out := json.NewEncoder(streams.Out)
	first := struct {
		Simulator vecenv.Description `json:"simulator"`
		Recurrent bool               `json:"recurrent"`
	}{Simulator: policy.Description, Recurrent: policy.MemoryLength() > 0}
	if err := out.Encode(first); err != nil {
		return err
	}
	lines := bufio.NewScanner(streams.In)
	lines.Buffer(nil, subprocess.MaxMessageBytes)
	for lines.Scan() {
		answer, err := endpoints[0].Call(ctx, lines.Bytes())
		if err != nil {
			answer = map[string]string{"error": err.Error()}
		}
		if err := out.Encode(answer); err != nil {
			return err
		}
	}
	return lines.Err()
}
