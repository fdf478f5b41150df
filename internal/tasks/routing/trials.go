package routing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/parallel"
)

// trialFlags are the settings of the packet simulation.
type trialFlags struct {
	Trials     int     `default:"10" help:"Trials of each kind, and of the tuning. 0 skips the simulation."`
	Radios     int     `default:"45" help:"Nodes, and flows, in the generated fields of the still and moving trials."`
	TopSpeed   float64 `default:"20" help:"Top speed of a moving node, in m/s."`
	Congestion float64 `default:"0.1" help:"Share of the packets that fewest-hops should lose in those, which sets the flows' rates."`

	Burst        float64       `default:"3" help:"Of the flows that state no peak_to_mean, every second one sends bursts at this many times its mean rate. 1 makes them all Poisson."`
	BurstPackets float64       `default:"10" help:"Packets in one of those bursts, on average."`
	BurstShape   routing.Shape `default:"geometric" enum:"geometric,fixed,heavy" help:"How the lengths of bursts vary in the test. Training sees only geometric ones."`
	Misstated    float64       `default:"1" help:"In the test, a burst is this many times as far over the mean rate as its flow states."`
}

func (t trialFlags) check() error {
	return validate.First(
		validate.Between("--trials", t.Trials, 0, 1000),
		validate.Between("--radios", t.Radios, 5, 200),
		validate.Between("--top-speed", t.TopSpeed, 0, 100),
		validate.Between("--congestion", t.Congestion, 0.001, 0.5),
		checkBurst(t.Burst),
		validate.Between("--burst-packets", t.BurstPackets, 1, maxBurstPackets),
		validate.Between("--misstated", t.Misstated, 0, 10),
	)
}

func checkBurst(peakToMean float64) error {
	return validate.Between("--burst", peakToMean, 1, maxPeakToMean)
}

func (t trialFlags) burst() routing.Burst {
	return routing.Burst{PeakToMean: t.Burst, Packets: t.BurstPackets}
}

// alternate returns how flow f sends, unless it says otherwise.
func (t trialFlags) alternate(f int) routing.Burst { return t.burst().Alternate(f) }

// unstated returns what a flow that states no bursts is planned as.
func (t trialFlags) unstated() routing.Burst { return t.burst().Halfway() }

// state has generated flows say how they send.
func (t trialFlags) state(flows []routing.Flow) {
	for f := range flows {
		flows[f].Burst = t.alternate(f)
	}
}

var trialColumns = []report.Column{
	{Key: "loss", Title: "packets lost", Decimals: 2, Percent: true, Meaning: "The share that never arrived."},
	{Key: "loss_to_fewest_hops", Title: "times shortest-path's", Decimals: 2, Meaning: "That, over what shortest-path routing loses."},
	{Key: "unrouted", Title: "lost for want of a route", Decimals: 2, Percent: true, Meaning: "The share of packets whose flow was refused a route."},
	{Key: "lost_or_late", Title: "lost or late", Decimals: 2, Percent: true, Meaning: "The share that was lost, or was of a flow whose mean delay was over the limit. Lower is better."},
	{Key: "packets_over_limit", Title: "slower than the limit", Decimals: 2, Percent: true, Meaning: "The share of single packets that took longer than the limit."},
	{Key: "delay_ms", Title: "delay (ms)", Decimals: 2, Meaning: "The mean delay of the packets that arrived."},
	{Key: "moves", Title: "route changes", Decimals: 1, Meaning: "How often a flow was given another route, in a trial."},
}

// Loss alone favours fewest-hops, which may deliver late what the others must refuse, so it comes second.
var trialMeasures = []compare.Measure{
	{Name: "share lost or late", Unit: "%", Less: "fewer packets lost or late", More: "more packets lost or late",
		Difference: report.Column{Key: "lost_or_late_over_policy", Decimals: 2, Percent: true}},
	{Name: "loss", Unit: "%", Verb: "loses", Less: "fewer packets", More: "more packets",
		Difference: report.Column{Key: "loss_over_policy", Decimals: 2, Percent: true}},
}

func lostOrLate(o routing.Outcome) float64 {
	return float64(o.Blocked+o.Dropped+o.Late) / float64(max(o.Sent, 1))
}

// trialContest has a sample of each measure for each trial that sent anything. The outcomes are by trial, and then by entrant.
func trialContest(entrants []entrant, outcomes [][]routing.Outcome) *compare.Contest {
	outcomes = slices.DeleteFunc(slices.Clone(outcomes), func(o []routing.Outcome) bool { return o[0].Sent == 0 })
	hops := slices.IndexFunc(entrants, func(e entrant) bool { return e.Name == fewestHops })
	contest := &compare.Contest{Measures: trialMeasures, Glossary: glossary}
	for m, e := range entrants {
		var late, lost []float64
		for _, trial := range outcomes {
			late = append(late, lostOrLate(trial[m]))
			lost = append(lost, trial[m].Loss())
		}
		entry := compare.Entry{Name: e.Name, Settings: describeMargins(e.Margins), Role: role(m, e.Name), Samples: [][]float64{late, lost}}
		if hops >= 0 {
			entry.Figures = trialFigures(outcomes, m, hops)
		}
		contest.Entries = append(contest.Entries, entry)
	}
	return contest
}

func describeMargins(m routing.Margins) string {
	var parts []string
	if m.LossHeadroom+m.DelayHeadroom > 0 {
		parts = append(parts, fmt.Sprintf("headroom %g for loss and %g for delay", m.LossHeadroom, m.DelayHeadroom))
	}
	switch {
	case m.Deviations > 0:
		parts = append(parts, fmt.Sprintf("slack %g and %g standard deviations", m.Slack, m.Deviations))
	case m.Slack > 0:
		parts = append(parts, fmt.Sprintf("slack %g", m.Slack))
	}
	if m.Smoothing > 0 {
		parts = append(parts, fmt.Sprintf("smoothing %g", m.Smoothing))
	}
	return strings.Join(parts, ", ")
}

// byMeasure returns a contest for each measure alone, so that a defeat in either is told.
func byMeasure(contest *compare.Contest) (contests []compare.Contest) {
	for i, measure := range contest.Measures {
		alone := compare.Contest{Measures: []compare.Measure{measure}, Glossary: glossary}
		for _, entry := range contest.Entries {
			entry.Samples = entry.Samples[i : i+1]
			alone.Entries = append(alone.Entries, entry)
		}
		contests = append(contests, alone)
	}
	return contests
}

// trialResults are the table of the packet simulation, and what the verdict says of it.
type trialResults struct {
	table   *report.Table // or nil
	network *report.Table // the trials on the scenario's own, or nil
	defeats []string      // the verdicts in which a baseline beats the policy
}

// lead rewrites the verdict of the table of all pairs. It leads with the flows on the
// scenario's own network, if any were sent, and so does each method's standing.
func (r trialResults) lead(table *report.Table) {
	pairs := table.Verdict
	v := &table.Verdict
	if r.network != nil {
		flows := r.network.Verdict
		v.Headline = flows.Headline
		v.Today = report.Sentences(flows.Today, "These figures are of flows that were sent through this network packet by packet. They are in the second table, in the rows marked “network”.")
		v.Rival = flows.Rival
		v.Learning = flows.Learning
		v.Limit = report.Sentences(pairs.Limit,
			fmt.Sprintf("The limit is on a mean, so single packets may take longer: %.1f%% of the flows' packets did.", 100*r.network.Figure(0, "packets_over_limit")))
		v.Also = report.Sentences("In the first table, each pair of nodes is routed alone, and scored by formula.", pairs.Headline, pairs.Rival)
		for _, row := range r.network.Rows {
			if i := slices.IndexFunc(table.Rows, func(pair report.Row) bool { return pair.Method == row.Method }); i >= 0 {
				table.Rows[i].Standing = row.Standing
			}
		}
	}
	if r.defeats != nil {
		v.Caution = "A baseline beats the policy in the packet simulation. " + report.Sentences(r.defeats...)
	}
}

func (s *scenario) simulate(ctx context.Context, p *policy) (r trialResults, _ error) {
	g, err := s.ground(p)
	if err != nil || s.Trials.Trials == 0 {
		return r, err
	}
	var entrants []entrant
	for _, m := range p.methods() {
		entrants = append(entrants, entrant{Name: m.Name, Margins: m.Margins})
	}
	table := &report.Table{Heading: "trial", Title: fmt.Sprintf("Flows sent packet by packet, in %d trials of each kind", s.Trials.Trials)}
	for _, a := range g.arenas() {
		if a == stillField && p.Bursts != nil { // the moving fields keep these margins
			if entrants, err = g.tune(ctx, a); err != nil {
				return r, err
			}
		}
		contest, err := s.test(ctx, g, a, entrants)
		if err != nil {
			return r, err
		}
		if contest.Entries[0].Samples[0] == nil {
			continue
		}
		block := contest.Table("", trialColumns)
		table.Columns = block.Columns
		for _, row := range block.Rows {
			row.Label = string(a) + ": " + row.Name()
			row.Method = string(a) + ": " + row.Method
			row.Meaning = "" // the first table has it
			table.Rows = append(table.Rows, row)
		}
		verdicts := []string{string(a) + ":"}
		for _, alone := range byMeasure(contest) {
			verdicts = append(verdicts, alone.BaselineVerdict(), alone.OwnVerdict())
			if alone.Winner() != entrants[0].Name {
				r.defeats = append(r.defeats, fmt.Sprintf("In the %s trials: %s", a, alone.BaselineVerdict()))
			}
		}
		if a == ownNetwork {
			r.network = block
		}
		table.Notes = append(table.Notes, report.Sentences(verdicts...))
	}
	if table.Rows != nil {
		table.Notes = append(table.Notes, s.trialNotes(p)...)
		r.table = table
	}
	return r, nil
}

func (s *scenario) trialNotes(p *policy) []string {
	flows := "flows"
	if s.Flows.Path == "" {
		flows = "made-up flows, new in each trial,"
	}
	notes := []string{
		fmt.Sprintf("The network trials are on the run's own network, with %d %s on top of its loads. The still and moving trials are on generated fields of %d radios, up to %g m/s, with only flows for load.",
			len(s.traffic.flows), flows, s.Trials.Radios, s.Trials.TopSpeed),
		"± is a 95% interval over the trials, for this one trained policy. A flow that is refused a route loses all its packets, and shortest-path routing refuses none for delay: only lost or late holds all to the limit.",
	}
	if p.Bursts != nil {
		notes = append(notes, "Headroom plans a bursty flow that share of the way from its mean rate to its peak. Slack is the last share of the time for queueing, which routes avoid. "+
			"Smoothing is the share of a burst's rise that is taken to be gone after the first link. They were tuned in training, on its network under other loads, and for the fields they were tuned on other fields.")
	}
	return notes
}

// test plays an arena's trials, with the user's own program too if there is one.
func (s *scenario) test(ctx context.Context, g *ground, a arena, entrants []entrant) (*compare.Contest, error) {
	ctx, end := calls.Show(ctx, fmt.Sprintf("the %s trials", a), s.Trials.Trials)
	defer end()
	outcomes, err := g.playAll(ctx, a, forTest, entrants)
	if err != nil {
		return nil, err
	}
	if s.own == nil || s.own.IsFile() {
		return trialContest(entrants, outcomes), nil
	}
	errs := make([]error, len(outcomes))
	parallel.For(len(outcomes), func(i int) {
		var own routing.Outcome
		own, errs[i] = s.playOwnTrial(ctx, g, heat{Arena: a, Trial: i})
		outcomes[i] = append(outcomes[i], own)
	})
	return trialContest(append(slices.Clone(entrants), entrant{Name: report.Own}), outcomes), cmp.Or(errs...)
}

func (s *scenario) playOwnTrial(ctx context.Context, g *ground, h heat) (o routing.Outcome, _ error) {
	f, err := g.fixture(ctx, h)
	if err != nil {
		return o, err
	}
	ids := s.topology.names
	if h.Arena != ownNetwork {
		ids = make([]string, s.Trials.Radios)
		for i := range ids {
			ids[i] = radioID(i)
		}
	}
	err = s.consult(ctx, ids, func(ctx context.Context, steer routing.Steer) (err error) {
		o, err = f.Run(ctx, g.Limits, f.told(steer))
		return err
	})
	return o, err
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
		plain(mean(func(o routing.Outcome) float64 { return float64(o.Overdue) / float64(o.Sent) })),
		mean(func(o routing.Outcome) float64 { return o.DelayMS }),
		plain(mean(func(o routing.Outcome) float64 { return float64(o.Moves) })),
	}
}
