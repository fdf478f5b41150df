package migration

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/tasks/task"
)

// migrate is the command "policy migrate".
type migrate struct {
	Run         string `arg:"" help:"A run folder, whose network, chains and traffic are used unless others are given."`
	fileFlags   `embed:""`
	Series      trafficFlags `embed:"" group:"Your own traffic"`
	From        string       `placeholder:"T" xor:"start" help:"Time, or slot from 0, at which the plan starts, from the hosts in the chains file. Default: the run's first test slot."`
	Next        bool         `xor:"start" help:"Plan only the slot after the traffic's last."`
	State       string       `placeholder:"FILE" help:"With --next: a file that carries the feedback, the forecaster and the hosts from call to call, so that the plan is the table's. The first call makes it."`
	task.Choice `embed:""`
}

func (*migrate) Help() string {
	return `Examples:

  policy migrate my-migration
  policy migrate my-migration --chains now.jsonl --traffic so-far.csv --next
  policy migrate my-migration --traffic latest.csv --next --state network.state`
}

func (c *migrate) Act(ctx context.Context, streams task.Streams) error {
	if c.State != "" && !c.Next {
		return errors.New("--state needs --next")
	}
	file, err := task.ReadPolicy(c.Run, name)
	if err != nil {
		return err
	}
	t, err := load(file)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Run, err)
	}
	s, err := c.toPlan(t)
	if err != nil {
		return err
	}
	if c.Next {
		return c.next(ctx, newDeployer(s, t, c.Choice, c.Run, file), streams)
	}
	plan, err := s.chosen(ctx, c.Choice, t)
	if err != nil {
		return err
	}
	task.Tell(streams.Log, s.notes...)
	return s.print(plan, streams)
}

// toPlan returns a scenario whose test slots are those to plan.
func (c *migrate) toPlan(t *trained) (s *scenario, err error) {
	s = &scenario{fileFlags: c.fileFlags, Series: c.Series, MaxDelay: t.MaxDelay, Cost: t.Cost, Disruptions: t.disruptions(), test: t.TestFrom, trainedStep: t.Step}
	if state, err := os.Stat(c.State); err == nil {
		s.continued = state.Size() > 0
	}
	if err := task.FromRun(c.Run, "--network, --chains and --traffic",
		task.RunFile{Given: &s.Network, Name: networkFile}, task.RunFile{Given: &s.Chains, Name: chainsFile}, task.RunFile{Given: &s.Series.Traffic.File, Name: trafficFile}); err != nil {
		return nil, err
	}
	if c.Network.Path == "" && c.Series.Traffic.Path == "" && t.Failed { // the run's failures are those of its own network and slots
		if err := task.FromRun(c.Run, "--failures", task.RunFile{Given: &s.Failures, Name: failuresFile}); err != nil {
			return nil, err
		}
	}
	if err := s.assemble(t.Seed); err != nil {
		return nil, err
	}
	switch {
	case !s.grid.HasStep(t.Step):
		return nil, fmt.Errorf("%s has slots of %v, and the policy was trained on slots of %v: resample it with --interval", s.grid.Name, s.grid.StepName(), t.Step)
	case c.Next:
	case c.From != "":
		if s.test, err = s.grid.Index(c.From); err != nil {
			return nil, fmt.Errorf("--from: %w", err)
		}
	case s.test >= s.traffic.Slots():
		return nil, fmt.Errorf("%s ends before slot %d, where the run's test starts: give --from or --next", s.grid.Name, s.test)
	}
	return s, nil
}

func (s *scenario) print(plan migration.Planner, streams task.Streams) error {
	var spent, longest time.Duration
	timed := func(slot int, state *migration.State) {
		start := time.Now()
		plan(slot, state)
		spent += time.Since(start)
		longest = max(longest, time.Since(start))
	}
	out := bufio.NewWriter(streams.Out)
	slot := s.test
	for hosts := range s.model.PlayMeasured(timed, s.traffic, s.test) {
		line := slotPlan{Slot: &slot, Hosts: layoutOf(s.model, hosts)}
		if err := line.print(out); err != nil {
			return err
		}
		slot++
	}
	slots := slot - s.test
	streams.Log.Info("planned", "slots", slots, "mean_decision", (spent / time.Duration(slots)).Round(time.Microsecond), "longest", longest.Round(time.Microsecond))
	return out.Flush()
}
