// Package outside is the task whose simulator is another program, such as a
// Gymnasium environment. A job says what the simulator must look like, and never
// which program it is.
package outside

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/sim/external"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/internal/tasks/usersim"
	"github.com/troupe/troupe/python"
)

const name = "outside"

// triedSteps is the most of an episode that is played before the training, to see its metrics.
const triedSteps = 1000

// Task is the task's entry in the list.
var Task = task.Task{
	Name: name, Help: "Train on a Gymnasium environment, or on a simulator in any language.",
	Defaults:  usersim.Defaults(),
	Trainer:   func() task.Trainer { return new(trainer) },
	Evaluator: func() task.Evaluator { return new(evaluator) },
	Server:    usersim.Server,
	Commands: []task.Command{{
		Name: "act",
		Help: "Answer each observation of an outside simulator, a line of JSON, with an action.",
		New:  func() task.Action { return new(act) },
	}, {
		Name: "adapter",
		Help: "Print the Python adapter for Gymnasium, to change or to import.",
		New:  func() task.Action { return new(adapter) },
	}},
	Workers: task.Workers{name: task.Worker[spec]},
}

type evaluator struct {
	Simulator          external.Program `embed:"" group:"The simulator"`
	usersim.Evaluation `embed:"" group:"Evaluation"`
}

func (e *evaluator) Prepare(seeds task.Seeds, _ hclog.Logger) error {
	return validate.First(e.Simulator.Check(), e.Check(seeds))
}

// Evaluate starts the program afresh, so that a run's table is that of "policy eval".
func (e *evaluator) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	policy, err := usersim.Load(file)
	if err != nil {
		return nil, err
	}
	set, err := external.Open(ctx, e.Simulator.For(policy.Description), nil)
	if err != nil {
		return nil, err
	}
	defer set.Close()
	table, err := e.Compare(ctx, file, set, set.Description, nil)
	return table, cmp.Or(set.MetricsFault, err)
}

type trainer struct {
	evaluator
	FreeRunning  bool         `group:"The simulator" help:"Let each actor's copies run on between tickets, for a simulator that cannot repeat itself. The run is then not reproducible."`
	Vector       bool         `group:"The simulator" help:"Train on the Gymnasium environment's own batched form, its vector_entry_point, with a batch for each shard."`
	JointActions bool         `group:"The simulator" help:"Make one choice among all the combinations of a Gymnasium action's discrete parts, in place of one for each part."`
	PPO          ppo.Settings `embed:"" group:"PPO"`

	spec *spec // once it is prepared
}

// Help gives the task's examples.
func (*trainer) Help() string {
	return `Examples:

  learner outside --gymnasium Pendulum-v1
  learner outside --gymnasium "my_module:Router-v0 ports=4" --python .venv/bin/python
  learner outside --simulator ./my-simulator --steps 2000000`
}

// batchCopies is how many copies of a batch repay the fixed cost of a step in NumPy.
const batchCopies = 32

// ChooseDefaults implements task.DefaultChooser.
func (t *trainer) ChooseDefaults(given func(flag string) bool) {
	if t.Vector && !given("shards") {
		t.PPO.Shards = min(t.PPO.Shards, max(1, t.PPO.Envs/batchCopies))
	}
}

// Program implements task.Launcher.
func (t *trainer) Program() *external.Program { return &t.Simulator }

// Prepare asks the program all that the learner needs of it, so that none idles through the training.
func (t *trainer) Prepare(seeds task.Seeds, log hclog.Logger) error {
	if err := validate.First(t.PPO.Check(), t.evaluator.Prepare(seeds, log)); err != nil {
		return err
	}
	if t.PPO.Recurrent && t.FreeRunning {
		return errors.New("--recurrent cannot go with --free-running, where an episode passes from shard to shard and its memory would not")
	}
	if t.Vector && t.FreeRunning {
		return errors.New("give --vector or --free-running, not both")
	}
	program := t.Simulator
	program.Joint = t.JointActions
	set, err := external.Open(context.Background(), program, nil)
	if err != nil {
		return err
	}
	defer set.Close()
	if err := t.PPO.CheckSizes(set.Shape(), 0); err != nil {
		return err
	}
	log.Info("the simulator is " + set.String() + "; an actor elsewhere needs its own --simulator or --gymnasium")
	t.spec = &spec{Simulator: set.Description, Settings: t.PPO, Seed: seeds.Seed, FreeRunning: t.FreeRunning, Vector: t.Vector}
	if err := t.spec.try(set); err != nil {
		return err
	}
	if set.HasMetrics() {
		if err := cmp.Or(usersim.TryMetrics(set, min(t.EpisodeLimit, triedSteps)), set.MetricsFault); err != nil {
			return err
		}
	}
	usersim.Announce(log, set.Masked, set.Constrained)
	task.Tell(log, set.Notes...)
	return t.PPO.CheckSizes(set.Shape(), len(t.spec.known.Snapshot)/t.PPO.ShardEnvs(0))
}

func (t *trainer) Train(ctx context.Context, run *task.Run) (*policyfile.File, error) {
	return usersim.Train(ctx, run, name, t.spec, t.spec.Simulator, t.PPO)
}

// adapter is the command "policy adapter".
type adapter struct{}

// Help gives the command's example.
func (*adapter) Help() string { return "Examples:\n\n  policy adapter > troupe_gymnasium.py" }

func (*adapter) Act(_ context.Context, streams task.Streams) error {
	_, err := io.WriteString(streams.Out, python.Adapter)
	return err
}
