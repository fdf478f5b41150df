package routing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/numeric/random"
)

// trialFlags are the settings of the packet simulation.
type trialFlags struct {
	Trials     int     `default:"10" help:"Trials of each kind. 0 skips the simulation."`
	Radios     int     `default:"45" help:"Nodes, and flows, in the generated fields of the still and moving trials."`
	TopSpeed   float64 `default:"20" help:"Top speed of a moving node, in m/s."`
	Congestion float64 `default:"0.1" help:"Share of the packets that fewest-hops should lose in those, which sets the flows' rates."`
	Burst      float64 `default:"3" help:"Every second flow sends bursts at this many times its mean rate. 1 makes all Poisson."`
}

func (t trialFlags) check() error {
	return validate.First(
		validate.Between("--trials", t.Trials, 0, 1000), validate.Between("--radios", t.Radios, 5, 200), validate.Between("--top-speed", t.TopSpeed, 0, 100),
		validate.Between("--congestion", t.Congestion, 0.001, 0.5), validate.Between("--burst", t.Burst, 1, 100),
	)
}

// A trial lasts trialSeconds, or less if it would send more than so many packets
// of flows, or if all the links together would be offered so many of their own.
const trialSeconds, flowPackets, linkPackets = 10, 5e5, 1e7

// An arena is a kind of trial.
type arena struct {
	name  string
	ids   []string
	trial func(ctx context.Context, i int) (*routing.Trial, error)
	steer func(routing.Method) routing.Steer // for one trial
}

func (s *scenario) steer(m routing.Method) routing.Steer {
	return (&routing.Controller{Method: m, Limits: s.limits()}).Paths
}

// steerOnce is steer for the scenario's own network and flows, which are the same in every trial.
func (s *scenario) steerOnce(ctx context.Context, p *policy) func(routing.Method) routing.Steer {
	steers := map[routing.Method]routing.Steer{}
	for _, m := range p.methods() {
		paths := sync.OnceValues(func() ([][]int32, error) { return s.steer(m)(ctx, s.topology.links, s.traffic.flows) })
		steers[m] = func(context.Context, *routing.Network, []routing.Flow) ([][]int32, error) { return paths() }
	}
	return func(m routing.Method) routing.Steer { return steers[m] }
}

func (s *scenario) arenas(ctx context.Context, p *policy) (arenas []arena) {
	var sent, own float64
	for _, flow := range s.traffic.flows {
		sent += flow.PacketsPerS
	}
	for _, l := range s.topology.links.Links {
		if s.limits().Allow(l) {
			own += float64(2 * l.Load * l.PacketsPerS)
		}
	}
	if sent > 0 {
		arenas = append(arenas, arena{name: "network",
			ids: s.topology.names,
			trial: func(_ context.Context, i int) (*routing.Trial, error) {
				seconds := min(trialSeconds, flowPackets/sent, linkPackets/own)
				return &routing.Trial{Network: s.topology.links, Flows: s.traffic.flows, Burst: s.Trials.Burst, Seconds: seconds, Seed: uint64(random.New(s.seed, "trial", i))}, nil
			},
			steer: s.steerOnce(ctx, p)})
	}
	if p.Fit.Covers(0, routing.LeastQueue) != nil || p.Fit.Covers(0, routing.MostQueue) != nil {
		return arenas
	}
	var ids []string
	for i := range s.Trials.Radios {
		ids = append(ids, radioID(i))
	}
	field := func(topSpeed float64) func(context.Context, int) (*routing.Trial, error) {
		return func(ctx context.Context, i int) (*routing.Trial, error) {
			seed := uint64(random.New(s.seed, "field", i))
			t := &routing.Trial{Field: routing.Field{Nodes: len(ids), TopSpeed: topSpeed, Seed: seed}, Burst: s.Trials.Burst, Seconds: trialSeconds, Seed: seed}
			t.Flows = routing.RandomFlows(t.Field.Network(t.Field.Places(0)), s.limits(), len(ids), 600, random.New(seed, "flows"))
			return t, t.Congest(ctx, s.limits(), s.Trials.Congestion, s.steer(routing.Method{Model: routing.Exact{}, Aim: routing.FewestHops}))
		}
	}
	return append(arenas, arena{name: "still", ids: ids, trial: field(0), steer: s.steer}, arena{
		name:  "moving",
		ids:   ids,
		trial: field(s.Trials.TopSpeed),
		steer: s.steer,
	})
}

var trialColumns = []report.Column{
	{Key: "loss", Title: "lost", Decimals: 2, Percent: true},
	{Key: "loss_to_fewest_hops", Title: "× fewest-hops'", Decimals: 2},
	{Key: "unrouted", Title: "for want of a route", Decimals: 2, Percent: true},
	{Key: "lost_or_late", Title: "lost or late", Decimals: 2, Percent: true},
	{Key: "delay_ms", Title: "delay (ms)", Decimals: 2},
	{Key: "moves", Title: "moves", Decimals: 1},
}

// Loss alone favours fewest-hops, which may deliver late what the others must refuse, so it comes second.
var trialMeasures = []compare.Measure{
	{Name: "share lost or late", Difference: report.Column{Key: "lost_or_late_over_policy", Title: "lost or late over the policy's", Decimals: 2, Percent: true}},
	{Name: "loss", Difference: report.Column{Key: "loss_over_policy", Title: "lost over the policy's", Decimals: 2, Percent: true}},
}

func lostOrLate(o routing.Outcome) float64 { return o.Loss() + float64(o.Late)/float64(o.Sent) }

// trialContest has a sample of each measure for each trial. The outcomes are by trial, and then by method.
func trialContest(names []string, outcomes [][]routing.Outcome) *compare.Contest {
	contest := &compare.Contest{Measures: trialMeasures}
	for m, name := range names {
		var late, lost []float64
		for _, trial := range outcomes {
			late = append(late, lostOrLate(trial[m]))
			lost = append(lost, trial[m].Loss())
		}
		contest.Entries = append(contest.Entries, compare.Entry{
			Name:    name,
			Role:    role(m, name),
			Samples: [][]float64{late, lost},
			Figures: trialFigures(outcomes, m, slices.Index(names, fewestHops)),
		})
	}
	return contest
}

// byMeasure returns a contest for each measure alone, so that a defeat in either is told.
func byMeasure(contest *compare.Contest) (contests []compare.Contest) {
	for i, measure := range contest.Measures {
		alone := compare.Contest{Measures: []compare.Measure{measure}}
		for _, entry := range contest.Entries {
			entry.Samples = entry.Samples[i : i+1]
			alone.Entries = append(alone.Entries, entry)
		}
		contests = append(contests, alone)
	}
	return contests
}

// simulate returns the table of the packet simulation, or nil if there is none, and
// the verdicts in which a baseline beats the policy.
func (s *scenario) simulate(ctx context.Context, p *policy) (_ *report.Table, defeats []string, _ error) {
	if s.Trials.Trials == 0 {
		return nil, nil, nil
	}
	table := &report.Table{Heading: "trial", Title: fmt.Sprintf("Flows sent packet by packet, in %d trials of each kind", s.Trials.Trials)}
	var names []string
	for _, m := range p.methods() {
		names = append(names, m.Name)
	}
	if s.own != nil && !s.own.IsFile() {
		names = append(names, report.Own)
	}
	for _, a := range s.arenas(ctx, p) {
		outcomes := make([][]routing.Outcome, s.Trials.Trials)
		errs := make([]error, s.Trials.Trials)
		parallel.For(len(outcomes), func(i int) { outcomes[i], errs[i] = s.play(ctx, p, a, i) })
		if err := cmp.Or(errs...); err != nil {
			return nil, nil, err
		}
		outcomes = slices.DeleteFunc(outcomes, func(o []routing.Outcome) bool { return o[0].Sent == 0 })
		if len(outcomes) == 0 {
			continue
		}
		contest := trialContest(names, outcomes)
		block := contest.Table("", trialColumns)
		table.Columns = block.Columns
		for _, row := range block.Rows {
			row.Method = a.name + ": " + row.Method
			table.Rows = append(table.Rows, row)
		}
		verdicts := []string{a.name + ":"}
		for _, alone := range byMeasure(contest) {
			verdicts = append(verdicts, alone.Verdict())
			if alone.Winner() != names[0] {
				defeats = append(defeats, fmt.Sprintf("In the %s trials, %s", a.name, alone.Verdict()))
			}
		}
		table.Notes = append(table.Notes, strings.Join(verdicts, " "))
	}
	if table.Rows == nil {
		return nil, nil, nil
	}
	table.Notes = append(table.Notes,
		fmt.Sprintf("network is the scenario's, with %d flows on top of its loads. still and moving are generated fields of %d radios, up to %g m/s, with only flows for load.",
			len(s.traffic.flows), s.Trials.Radios, s.Trials.TopSpeed),
		"± is a 95% interval over the trials, for this one trained policy. A flow that is refused a route loses all its packets, and fewest-hops refuses none for delay: only lost or late holds all to the limit.",
		"The late packets are those of the flows whose mean delay was over the limit. closed-form is the policy's search with the formula for a fit. The rank is by lost or late, and then by loss.",
		"",
	)
	return table, defeats, nil
}

// play returns each method's outcome in one trial.
func (s *scenario) play(ctx context.Context, p *policy, a arena, i int) (outcomes []routing.Outcome, err error) {
	trial, err := a.trial(ctx, i)
	if err != nil {
		return nil, err
	}
	for _, m := range p.methods() {
		o, err := trial.Run(ctx, s.limits(), a.steer(m))
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, o)
	}
	if s.own != nil && !s.own.IsFile() {
		err = s.consult(ctx, a.ids, func(ctx context.Context, steer routing.Steer) error {
			o, err := trial.Run(ctx, s.limits(), steer)
			outcomes = append(outcomes, o)
			return err
		})
	}
	return outcomes, err
}

func trialFigures(outcomes [][]routing.Outcome, m, hops int) []report.Estimate {
	mean := func(figure func(routing.Outcome) float64) report.Estimate {
		return report.MeanOf(outcomes, func(o []routing.Outcome) float64 { return figure(o[m]) })
	}
	loss := mean(routing.Outcome.Loss)
	base := report.MeanOf(outcomes, func(o []routing.Outcome) float64 { return o[hops].Loss() })
	ratio := report.Missing
	if m != hops && base.Value > 0 { // a ratio of paired means, whose interval is by the delta method
		ratio.Value = loss.Value / base.Value
		ratio.Margin = report.MeanOf(outcomes, func(o []routing.Outcome) float64 { return o[m].Loss() - float64(ratio.Value*o[hops].Loss()) }).Margin / base.Value
	}
	plain := func(e report.Estimate) report.Estimate { return report.Exactly(e.Value) }
	return []report.Estimate{
		loss, ratio,
		plain(mean(func(o routing.Outcome) float64 { return float64(o.Dropped) / float64(o.Sent) })),
		mean(lostOrLate),
		mean(func(o routing.Outcome) float64 { return o.DelayMS }),
		plain(mean(func(o routing.Outcome) float64 { return float64(o.Moves) })),
	}
}
