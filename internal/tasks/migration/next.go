package migration

import (
	"context"
	"fmt"
	"slices"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/store/journal"
	"github.com/troupe/troupe/internal/tasks/task"
)

// next is "policy migrate --next".
func (c *migrate) next(ctx context.Context, d *deployer, streams task.Streams) error {
	s := d.scenario
	u := &update{
		traffic: s.traffic,
		down:    func(row int) (migration.Down, bool) { return s.model.Failures.At(row), row >= 0 },
	}
	if !s.grid.Start.IsZero() {
		u.lastTime = s.grid.Time(s.traffic.Slots() - 1)
	}
	var p *deployment
	var notes []string
	var err error
	if c.State == "" {
		p, _, err = d.begin(ctx, u)
	} else {
		p, notes, err = c.carry(ctx, d, u)
	}
	if err != nil {
		return err
	}
	task.Tell(streams.Log, slices.Concat(s.notes, notes)...)
	return p.plan().print(streams.Out)
}

// carry takes an update into the state file.
func (c *migrate) carry(ctx context.Context, d *deployer, u *update) (_ *deployment, notes []string, _ error) {
	file, err := journal.Open(c.State)
	if err != nil {
		return nil, nil, fmt.Errorf("--state %s: %w", c.State, err)
	}
	defer file.Close()
	state := &stateFile{deployer: d, file: file, remedy: "To start afresh, give another --state, and the history in --traffic"}
	begun, err := state.open()
	if err != nil {
		return nil, nil, err
	}
	if !begun {
		notes = []string{firstNote(u)}
	} else if err := state.deployment.align(u); err != nil {
		return nil, nil, err
	}
	if begun && c.Chains.Path != "" { // the run's own file has only where the chains began
		u.hosts = d.scenario.givenHosts
	}
	more, err := state.next(ctx, u)
	if err != nil {
		return nil, nil, err
	}
	if begun {
		notes = state.deployment.meterNotes()
	}
	return state.deployment, append(notes, more...), nil
}

// align numbers the rows of the traffic file by their dates, if it and the state have them. Otherwise its first row is slot 0.
func (p *deployment) align(u *update) error {
	grid := p.scenario.grid
	if u.lastTime.IsZero() || p.lastTime.IsZero() {
		if u.slot() < p.operator.Slot {
			return fmt.Errorf("%s has %d slots, and the state has had %d: without dates in both, the file must start at slot 0", grid.Name, u.slot(), p.operator.Slot)
		}
		return nil
	}
	if u.lastTime.Before(p.lastTime) {
		return fmt.Errorf("%s ends at %v, and the state has had the traffic up to %v: give a file that is as recent", grid.Name, u.lastTime.UTC(), p.lastTime.UTC())
	}
	told, exact := grid.Row(p.lastTime)
	if exact {
		told++
	}
	if told < -mostMissed { // slots are numbered as in a file with such a gap
		told = 0
		u.traffic.Starts = slices.Insert(slices.Clone(u.traffic.Starts), 0, 0)
	}
	u.first = p.operator.Slot - told
	return nil
}
