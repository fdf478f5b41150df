package migration

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/report"
	"github.com/troupe/troupe/internal/task"
)

// migrate is the command "policy migrate".
type migrate struct {
	Run    string `arg:"" help:"A run folder, whose network, chains and traffic are used unless others are given."`
	Files  `embed:""`
	Series trafficFlags `embed:"" group:"Your own traffic"`
	From   string       `placeholder:"T" xor:"start" help:"Time, or slot from 0, at which the plan starts, from the hosts in the chains file. Default: the run's first test slot."`
	Next   bool         `xor:"start" help:"Plan only the slot after the traffic's last."`
	choice `embed:""`
}

func (*migrate) Help() string {
	return `Examples:

  policy migrate my-migration
  policy migrate my-migration --chains now.jsonl --traffic so-far.csv --next`
}

// choice is the flag that puts a baseline in the policy's place.
type choice struct {
	Method string `placeholder:"NAME" help:"A baseline to use instead of the policy: no-forecast, no-learning, local-search, thresholds or never."`
}

func (c choice) planner(run string, s *scenario, file *policyfile.File, kept *saved) (migration.Planner, error) {
	methods, err := s.methods(file, kept)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", run, err)
	}
	var names []string
	for _, m := range methods {
		names = append(names, m.name)
	}
	chosen := slices.Index(names, cmp.Or(c.Method, names[0]))
	if chosen < 0 {
		return nil, fmt.Errorf("--method must be one of %s, not %q", strings.Join(names, ", "), c.Method)
	}
	return methods[chosen].planner()
}

func (c *migrate) Act(_ context.Context, streams task.Streams) error {
	file, err := task.ReadPolicy(c.Run, name)
	if err != nil {
		return err
	}
	var kept saved
	if err := file.Settings(&kept); err != nil {
		return fmt.Errorf("%s: %w", c.Run, err)
	}
	var notes []string
	s, err := c.toPlan(&kept, func(note string) { notes = append(notes, note) })
	if err != nil {
		return err
	}
	plan, err := c.planner(c.Run, s, file, &kept)
	if err != nil {
		return err
	}
	for _, note := range notes {
		streams.Log.Info(report.Printable(note))
	}
	return s.print(plan, streams)
}

// toPlan returns a scenario whose test slots are those to plan.
func (c *migrate) toPlan(kept *saved, note func(string)) (s *scenario, err error) {
	s = &scenario{Files: c.Files, Series: c.Series, MaxDelay: kept.MaxDelay, Cost: kept.Cost, test: kept.TestFrom}
	if err := task.FromRun(c.Run, "--network, --chains and --traffic",
		task.RunFile{Given: &s.Network, Name: networkFile}, task.RunFile{Given: &s.Chains, Name: chainsFile}, task.RunFile{Given: &s.Series.Traffic, Name: trafficFile}); err != nil {
		return nil, err
	}
	if err := s.assemble(kept.Seed, note); err != nil {
		return nil, err
	}
	switch {
	case s.grid.Step != kept.Step:
		return nil, fmt.Errorf("%s has slots of %v, and the policy was trained on slots of %v: resample it with --interval", s.grid.Name, s.grid.Step, kept.Step)
	case c.Next: // a slot's own traffic has no say in its hosts, so zeros can stand for it
		s.test, s.traffic.Mbps = s.traffic.Slots(), append(s.traffic.Mbps, make([]float64, s.traffic.Chains)...)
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
	timed := func(slot int, hosts []int, violated float64) {
		start := time.Now()
		plan(slot, hosts, violated)
		spent, longest = spent+time.Since(start), max(longest, time.Since(start))
	}
	out, slot := bufio.NewWriter(streams.Out), s.test
	for hosts := range s.model.Play(timed, s.traffic, s.test) {
		if err := json.NewEncoder(out).Encode(slotPlan{&slot, layoutOf(s.model, hosts)}); err != nil {
			return err
		}
		slot++
	}
	slots := slot - s.test
	streams.Log.Info("planned", "slots", slots, "mean_decision", (spent / time.Duration(slots)).Round(time.Microsecond), "longest", longest.Round(time.Microsecond))
	return out.Flush()
}
