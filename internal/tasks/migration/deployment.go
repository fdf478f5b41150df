package migration

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// A deployer has what every deployment of one method on one network shares, none of which changes.
type deployer struct {
	scenario *scenario
	trained  *trained
	method   string
	run      string
	weights  string // the hash of the policy's
}

func newDeployer(s *scenario, t *trained, c task.Choice, run string, file *policyfile.File) *deployer {
	return &deployer{scenario: s, trained: t, method: cmp.Or(c.Method, t.deployed), run: run, weights: file.WeightsSHA256()}
}

// A deployment runs a network slot by slot. It answers "policy migrate --next" and the server.
type deployment struct {
	*deployer
	operator *migration.Operator
	lookout  *migration.Lookout
	outlook  *migration.Outlook // of one slot: the one that the planner is asked about
	seasons  forecast.Seasons
	lastTime time.Time // of the last slot that was taken in, or zero if that had no date
}

// deploy returns a deployment that goes on from a past and some progress.
func (d *deployer) deploy(seasons forecast.Seasons, past migration.Past, progress migration.Progress) (*deployment, error) {
	s := *d.scenario
	s.seasons = seasons
	outlook := s.model.NewOutlook(1)
	forecasting, persistence := s.sights(d.trained)
	sight := persistence // a method that needs no outlook keeps its traffic all the same, for one that takes over
	byForecast := func() (*migration.Outlook, error) {
		sight = forecasting
		return outlook, nil
	}
	byPersistence := func() (*migration.Outlook, error) { return outlook, nil }
	plan, err := choose(d.method, d.trained.methods(s.model, byForecast, byPersistence))
	if err != nil {
		return nil, err
	}
	return &deployment{
		deployer: d,
		operator: &migration.Operator{Progress: progress, Model: s.model, Plan: plan},
		lookout:  s.model.NewLookout(sight, past),
		outlook:  outlook,
		seasons:  seasons,
	}, nil
}

// An update is what a command or a request tells of the network.
type update struct {
	first    int               // the slot of the traffic's first row
	traffic  migration.Traffic // NaN where it was not measured
	lastTime time.Time         // of its last row, or zero
	hosts    []int             // where each VNF is now, or migration.AsPlanned
	violated *float64          // in its last row, if the network measures that

	// down returns what was down in a row, and whether that is known.
	down func(row int) (migration.Down, bool)
}

// slot is the one to plan.
func (u *update) slot() int { return u.first + u.traffic.Slots() }

// An effect is what an update has done, beside the plan.
type effect struct {
	taken   migration.Traffic // the slots that were new
	rewrote bool              // the past itself has changed, so that those do not tell the whole change
	notes   []string
}

func (e *effect) notef(format string, args ...any) {
	e.notes = append(e.notes, fmt.Sprintf(format, args...))
}

// begin starts a deployment as the table starts a method: warmed up on all the traffic, at rest, and with no debt.
func (d *deployer) begin(ctx context.Context, u *update) (*deployment, *effect, error) {
	m := d.scenario.model
	e := &effect{rewrote: true}
	hosts := m.Start()
	for v, n := range u.hosts {
		if n != migration.AsPlanned {
			hosts[v] = n
		}
	}
	e.noteStranded(m.Evacuate(hosts))
	p, err := d.deploy(d.scenario.seasons, m.NewPast(), m.NewOperator(nil, u.slot(), hosts).Progress)
	if err != nil {
		return nil, nil, err
	}
	if err := p.lookout.Follow(ctx, u.traffic, 0, u.traffic.Slots()); err != nil {
		return nil, nil, err
	}
	p.decide(u)
	return p, e, nil
}

func (e *effect) noteStranded(vnfs int) {
	if vnfs > 0 {
		e.notef("VNFs whose hosts are offline, cut off or without CPU, and which had to move: %d", vnfs)
	}
}

// mostMissed is how many slots may go untold within a stretch: a day of five minutes.
const mostMissed = 288

// admit returns an error unless an update can follow what the deployment has been told.
func (p *deployment) admit(u *update) error {
	next := p.operator.Slot
	if u.slot() < next {
		return serve.Refuse(http.StatusConflict, "slot %d is past: slot %d has been planned already. Ask for that one again, or for a later one", u.slot(), next)
	}
	if missed := u.first - next; missed > mostMissed && !slices.Contains(u.traffic.Starts, 0) {
		return serve.Refuse(http.StatusConflict,
			`the traffic starts at slot %d, and the last slot planned is %d. Send the %d slots between too, or set "after_gap" if they are lost`, u.first, next, missed)
	}
	return nil
}

// advance takes in an update that has been admitted, and plans its slot. After an error the deployment is of no more use.
func (p *deployment) advance(ctx context.Context, u *update) (*effect, error) {
	o := p.operator
	m := o.Model
	e := new(effect)
	if u.first > o.Slot && slices.Contains(u.traffic.Starts, 0) {
		o.Slot = u.first
	}
	told := o.Slot - u.first // rows that the deployment has had before, or the negative of those that it has missed
	p.compare(u, told, e)
	e.taken = rowsFrom(u.traffic, told)
	if told < 0 {
		e.notef("No traffic was given for slots %d to %d, so each chain is taken to have kept its last figure.", o.Slot, u.first-1)
	}

	found := slices.Clone(u.hosts)
	for v, n := range found {
		if n != migration.AsPlanned && !m.Nodes[n].CanHost() { // it has been moved off already
			found[v] = migration.AsPlanned
		}
	}
	var astray []int
	rows := e.taken.Slots()
	if rows == 0 {
		astray = o.Correct(found)
	}
	for row := range rows {
		if err := p.lookout.Follow(ctx, e.taken, row, row+1); err != nil {
			return nil, err
		}
		down, known := u.down(told + row)
		if !known {
			down = o.Opening.Down
		}
		if row < rows-1 {
			o.Settle(p.lookout.Seemed(), down)
		} else {
			astray = o.SettleOn(found, p.lookout.Seemed(), down)
		}
	}
	if len(astray) > 0 {
		chain, _ := chainOf(m, astray[0])
		e.notef("VNFs whose given hosts are not those that were planned: %d, the first in chain %q. The plan goes on from the given ones.", len(astray), chain.ID)
	}
	p.decide(u)
	return e, nil
}

// rowsFrom returns some traffic from a row on. Rows before its first were not measured.
func rowsFrom(t migration.Traffic, row int) migration.Traffic {
	missed := slices.Repeat([]float64{math.NaN()}, max(-row, 0)*t.Chains)
	rest := migration.Traffic{Chains: t.Chains, Mbps: append(missed, t.Mbps[max(row, 0)*t.Chains:]...)}
	for _, start := range t.Starts {
		if start >= row {
			rest.Starts = append(rest.Starts, start-row)
		}
	}
	return rest
}

// compare goes through the rows of an update that have been told before. They give a
// chain that is new its past. For the others, what was told first stands.
func (p *deployment) compare(u *update, told int, e *effect) {
	if told <= 0 {
		return
	}
	measured := func(x float64) bool { return !math.IsNaN(x) }
	from, _ := u.traffic.Stretch(told - 1)
	recalled := map[int][]float64{}
	var differing []string
	for c, chain := range p.operator.Model.Chains {
		kept := p.lookout.Series(c).Measured()
		again := u.traffic.Row(told - 1)[c]
		if !slices.ContainsFunc(kept, measured) {
			if past := u.traffic.Column(c)[from:told]; slices.ContainsFunc(past, measured) {
				recalled[c] = past
			}
		} else if measured(again) && again != kept[len(kept)-1] {
			differing = append(differing, chain.ID)
		}
	}
	if len(recalled) > 0 {
		p.lookout.Recall(recalled)
		e.rewrote = true
	}
	if differing != nil {
		e.notef("Chains whose traffic in slot %d is not what was given before: %d, the first %q. What was given first stands.",
			p.operator.Slot-1, len(differing), differing[0])
	}
}

func (p *deployment) decide(u *update) {
	down, _ := u.down(u.traffic.Slots() - 1)
	if u.violated != nil {
		p.operator.Opening.Violated = *u.violated
	}
	p.lastTime = u.lastTime
	p.lookout.Look(p.outlook, p.operator.Slot)
	p.operator.Decide(down)
}

// plan returns the last one that was decided.
func (p *deployment) plan() slotPlan {
	return slotPlan{Slot: new(p.operator.Slot), Hosts: layoutOf(p.operator.Model, p.operator.Planned.Hosts)}
}

// meterNotes names the chains whose last figure cannot be believed, or whose meter seems dead.
func (p *deployment) meterNotes() (notes []string) {
	const looked = 2016 // slots in which a chain shows how long it usually rests
	last := p.operator.Slot - 1
	for c, chain := range p.operator.Model.Chains {
		series := p.lookout.Series(c)
		believed := series.Believed()
		believed = believed[max(len(believed)-looked, 0):]
		n := len(believed)
		mbps := series.Measured()[len(series.Measured())-1]
		switch {
		case math.IsNaN(mbps):
			notes = append(notes, fmt.Sprintf("Chain %q has no figure for slot %d, and is planned for what came before, or for nothing.", chain.ID, last))
		case math.IsNaN(believed[n-1]):
			notes = append(notes, fmt.Sprintf("Chain %q has a suspect value, %.12g at slot %d. The value before stands in for it.", chain.ID, mbps, last))
		case mbps < 0:
			notes = append(notes, fmt.Sprintf("Chain %q has %.12g Mbit/s at slot %d, but traffic cannot be negative, so check its meter.", chain.ID, mbps, last))
		case n > 1 && believed[n-2] == mbps:
			when := func(row int) string { return fmt.Sprint("slot ", last+1-n+row) }
			notes = append(notes, stuckNote(forecast.Column{Name: chain.ID, Values: believed}.DeadWithout(nil, when))...)
		}
	}
	return notes
}
