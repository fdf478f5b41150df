package troupe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/envstest"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/panics"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/cli/command"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/internal/tasks/usersim"
	"github.com/troupe/troupe/protocol"
)

var taskName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

// assemble returns the task as the commands know one.
func (t Task[S, A]) assemble() (task.Task, error) {
	own := task.Task{
		Name: t.Name, Help: t.Help, Defaults: usersim.Defaults(),
		Trainer:   func() task.Trainer { return &trainer[S, A]{evaluator: evaluator[S, A]{task: t}} },
		Evaluator: func() task.Evaluator { return &evaluator[S, A]{task: t} },
		Server:    usersim.Server,
		Workers:   task.Workers{t.Name: task.Worker[spec[S, A]]},
	}
	if !taskName.MatchString(t.Name) {
		return own, errors.New("the Name must be small letters, digits and hyphens")
	}
	if err := t.checkBaselines(); err != nil {
		return own, err
	}
	for _, flag := range slices.Sorted(maps.Keys(t.Defaults)) {
		variable := strings.ReplaceAll(flag, "-", "_")
		if _, ok := own.Defaults[variable]; !ok {
			return own, fmt.Errorf("the Defaults may set %s, but not %q", strings.ReplaceAll(strings.Join(slices.Sorted(maps.Keys(own.Defaults)), ", "), "_", "-"), flag)
		}
		own.Defaults[variable] = t.Defaults[flag]
	}
	return own, command.CheckTask(own)
}

// prepare makes some settings a simulator.
func prepare[A envs.Action](settings any) (_ envs.SimulatorOf[A], err error) {
	defer panics.Recover(&err)
	if p, ok := settings.(interface{ Prepare() error }); ok {
		if err := p.Prepare(); err != nil {
			return nil, err
		}
	}
	return settings.(envs.SimulatorOf[A]), nil // which Main's constraint ensures
}

type evaluator[S any, A envs.Action] struct {
	Settings           S `embed:"" group:"The simulator" set:"independent=true"`
	usersim.Evaluation `embed:"" group:"Evaluation"`

	task      Task[S, A]
	simulator envs.SimulatorOf[A]
}

func (e *evaluator[S, A]) Prepare(seeds task.Seeds, _ hclog.Logger) (err error) {
	if err := e.Check(seeds); err != nil {
		return err
	}
	e.simulator, err = prepare[A](&e.Settings)
	return err
}

func (e *evaluator[S, A]) description() vecenv.Description {
	return vecenv.Description{Name: e.task.Name, Shape: e.simulator.Shape()}
}

func (e *evaluator[S, A]) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	set := vecenv.Of(e.simulator)
	return e.Compare(ctx, file, set, e.description(), e.baselines(set))
}

type trainer[S any, A envs.Action] struct {
	evaluator[S, A]
	PPO ppo.Settings `embed:"" group:"PPO"`

	given []byte // the settings, before the simulator's Prepare could change them
}

// checkedSteps cost about what a round does.
const checkedSteps = 400

// Help gives the task's examples.
func (t *trainer[S, A]) Help() string {
	return fmt.Sprintf("Examples:\n\n  learner %[1]s --out my-run\n  learner %[1]s --workers 16 --steps 2000000\n\n"+
		"\"learner resume\", \"learner sweep\" and \"learner enrol\" each have their own --help.", t.task.Name)
}

func (t *trainer[S, A]) Prepare(seeds task.Seeds, log hclog.Logger) error {
	t.given = codec.Marshal(&t.Settings)
	if err := validate.First(t.PPO.Check(), t.evaluator.Prepare(seeds, log)); err != nil {
		return err
	}
	if err := envstest.Check(t.simulator, checkedSteps); err != nil {
		return fmt.Errorf("the simulator breaks its contract: %w", err)
	}
	if err := usersim.TryMetrics(vecenv.Of(t.simulator), checkedSteps); err != nil {
		return err
	}
	constrained, err := vecenv.Constrained(vecenv.Of(t.simulator), checkedSteps)
	if err != nil {
		return err
	}
	usersim.Announce(log, t.simulator.Shape().Masked, constrained)
	return validate.First(
		validate.Size("the simulator's settings and files", len(t.given), protocol.MaxPayloadBytes, "give it smaller files"),
		t.PPO.CheckSizes(t.simulator.Shape(), ppo.StateBytes(t.simulator)),
	)
}

func (t *trainer[S, A]) Train(ctx context.Context, run *task.Run) (*policyfile.File, error) {
	return usersim.Train(ctx, run, t.task.Name, &spec[S, A]{Simulator: t.given, Settings: t.PPO, Seed: run.Seed}, t.description(), t.PPO)
}

type spec[S any, A envs.Action] struct {
	Simulator []byte
	Settings  ppo.Settings
	Seed      uint64
}

// Worker implements task.Spec.
func (s *spec[S, A]) Worker() (actor.Worker, error) {
	settings := new(S)
	if err := validate.First(s.Settings.Check(), codec.Unmarshal(s.Simulator, settings)); err != nil {
		return nil, err
	}
	simulator, err := prepare[A](settings)
	if err != nil {
		return nil, err
	}
	return actor.NewRolloutOf(simulator, s.Settings, s.Seed), nil
}
