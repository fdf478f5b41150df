package command

import (
	"context"
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/tasks/task"
)

// serving is the command "policy serve". As with eval, all that follows the run is
// parsed once its task is known.
type serving struct {
	Settings serve.Settings `embed:"" group:"The server"`
	Run      string         `arg:"" passthrough:"partial" help:"A run folder, or its policy file."`
	Flags    []string       `arg:"" optional:"" help:"The task's own flags, such as --method. \"policy serve RUN --help\" lists them."`
	tasks    []task.Task
}

func (*serving) Help() string {
	return `Examples:

  policy serve my-run
  policy serve my-run --listen 127.0.0.1:9000 --timeout 2s`
}

func (s *serving) Act(_ context.Context, streams task.Streams) error {
	policy, t, err := openPolicy(s.tasks, s.Run)
	if err != nil {
		return err
	}
	if t.Server == nil {
		return fmt.Errorf("the task %s has nothing to serve", t.Name)
	}
	var flags struct {
		Settings serve.Settings `embed:"" group:"The server"`
		kong.Plugins
	}
	server := t.Server()
	flags.Plugins = kong.Plugins{server}
	parser := newParser("policy serve RUN", "Answer over HTTP with JSON. GET / describes the endpoints.", &flags, t.Defaults)
	parsed, err := parse(parser, s.Flags, nil)
	if err != nil {
		return err
	}
	takeLater(&s.Settings, parsed)
	if err := s.Settings.Check(); err != nil {
		return err
	}
	endpoints, err := server.Endpoints(s.Run, policy, streams.Log)
	if err != nil {
		return err
	}
	ctx, cancel := interruptible()
	defer cancel(nil)
	return serve.Run(ctx, s.Settings, serve.Service{Task: t.Name, WeightsSHA256: policy.WeightsSHA256(), Endpoints: endpoints}, streams.Log)
}
