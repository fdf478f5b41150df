package usersim

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// The methods that every table has.
const (
	Trained = "ppo"
	Random  = "random"
)

// An Evaluation is the part of a task.Evaluator that does not depend on where the simulator is.
type Evaluation struct {
	Episodes     int `default:"100" help:"New episodes that each method is judged on."`
	EpisodeLimit int `default:"10000" help:"Steps after which one of those is cut short."`

	seed   uint64
	own    *usermethod.Method // or nil
	played []played
}

type played struct {
	method, settings string
	role             compare.Role
	outcomes         []outcome
}

// A Baseline gives a controller for each episode.
type Baseline struct {
	Name  string
	Begin func(episode int) Controller
	// Informed is whether it looks into the set. It then plays one episode at a time, on copy 0.
	Informed bool
}

// Check takes the seeds, and returns an error that names the first setting out of its range.
func (e *Evaluation) Check(seeds task.Seeds) error {
	e.seed = seeds.ScenarioSeed
	return validate.First(validate.Between("--episodes", e.Episodes, 2, 100_000), validate.Between("--episode-limit", e.EpisodeLimit, 1, 1e9))
}

// Compare plays the policy, the baselines, random actions and any method of the
// user's own, on the same episodes of a simulator.
func (e *Evaluation) Compare(ctx context.Context, file *policyfile.File, set vecenv.Set, d vecenv.Description, baselines []Baseline) (*report.Table, error) {
	p, err := Load(file)
	if err != nil {
		return nil, err
	}
	p, err = p.fittedTo(d)
	if err != nil {
		return nil, err
	}
	// A policy that was trained without a mask keeps one all the same, as the other methods do.
	masking := p.Description
	masking.Masked = p.Masked || d.Masked
	if !masking.Fits(d) {
		return nil, fmt.Errorf("the policy is for %v, and cannot play %v", p.Description, d)
	}
	network := p.network
	if masking.Shape != p.Shape {
		network, err = ppo.LoadPolicy(file, masking.Shape)
		if err != nil {
			return nil, err
		}
	}
	e.played = nil
	for _, method := range slices.Concat([]Baseline{{Name: Trained, Begin: controllers(network)}}, baselines, []Baseline{{Name: Random, Begin: e.random(d)}}) {
		together := p.copies
		var settings string
		if method.Informed {
			together = 1
			settings = "sees the simulator"
		}
		outcomes, err := e.play(ctx, set, together, method.Begin)
		if err != nil {
			return nil, fmt.Errorf("playing %s: %w", method.Name, err)
		}
		e.played = append(e.played, played{method: method.Name, settings: settings, outcomes: outcomes})
	}
	e.played[0].role = compare.Learned
	if e.own != nil {
		err = e.own.Play(ctx, d, func(ctx context.Context, s *usermethod.Session) error {
			outcomes, err := e.play(ctx, set, 1, func(int) Controller { return ownController(s, d) })
			e.played = append(e.played, played{method: report.Own, settings: e.own.Name, role: compare.Own, outcomes: outcomes})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	metrics, err := metricNames(e.played)
	if err != nil {
		return nil, err
	}
	table := e.table(d.Name, metrics)
	if d.Masked && !p.Masked {
		table.Notes = append(table.Notes, "The policy keeps to the simulator's mask here, but was trained without it: train it again before you serve or export it.")
	}
	return table, nil
}

// TryMetrics plays at most so many steps of an episode at random, so that a fault in the metrics does not wait for the end of a run.
func TryMetrics(set vecenv.Set, steps int) error {
	e := Evaluation{Episodes: 1, EpisodeLimit: steps}
	_, err := e.play(context.Background(), set, 1, e.random(vecenv.Description{Shape: set.Shape()}))
	return err
}

func (e *Evaluation) random(d vecenv.Description) func(episode int) Controller {
	return func(episode int) Controller {
		rng := random.New(e.seed, "random actions", episode)
		return func(dst, _ []float32, allowed []bool) ([]float32, error) {
			return vecenv.Random(dst, d.Shape, allowed, &rng), nil
		}
	}
}

func (p played) returns() (returns []float64) {
	for _, o := range p.outcomes {
		returns = append(returns, o.reward)
	}
	return returns
}

// budgetUsed is the ratio of the sums. Its interval is that of the mean of cost − ratio·budget, over the mean budget.
func (p played) budgetUsed() report.Estimate {
	budget := report.MeanOf(p.outcomes, func(o outcome) float64 { return o.budget }).Value
	if budget <= 0 {
		return report.Missing
	}
	used := report.MeanOf(p.outcomes, func(o outcome) float64 { return o.cost }).Value / budget
	excess := report.MeanOf(p.outcomes, func(o outcome) float64 { return o.cost - float64(used*o.budget) })
	return report.Estimate{Value: used, Margin: excess.Margin / budget}
}

func (e *Evaluation) table(name string, metrics []string) *report.Table {
	decimals := decimalsFor(report.Mean(e.played[0].returns()).Value)
	columns := []report.Column{
		{Key: "return", Title: "return", Decimals: decimals, Meaning: "The sum of an episode's rewards, in the simulator's own unit. Higher is better."},
		{Key: "length", Title: "steps", Decimals: 1, Meaning: "The mean length of an episode."},
	}
	difference := report.Column{Key: "difference", Decimals: decimals}
	contest := compare.Contest{Measures: []compare.Measure{{Name: "return", Higher: true, Difference: difference}}, Glossary: glossary(name, e.played)}
	constrained := slices.ContainsFunc(e.played, func(p played) bool { return !math.IsNaN(p.budgetUsed().Value) })
	if constrained {
		contest.Limit = "the budget"
		contest.Usage = fmt.Sprintf("The simulator counts a cost beside the reward, and the policy spends %.1f%% of what is allowed.", 100*e.played[0].budgetUsed().Value)
		columns = append(columns, report.Column{Key: "budget_used", Title: "budget used", Decimals: 1, Percent: true, Meaning: "The simulator's cost, as a share of the budget for it. Over 100% misses the limit."})
	}
	for _, metric := range metrics {
		columns = append(columns, metricColumn(e.played, metric))
	}

	cut := 0
	for _, p := range e.played {
		returns := p.returns()
		steps := report.MeanOf(p.outcomes, func(o outcome) float64 { return float64(o.steps) })
		entry := compare.Entry{
			Name:     p.method,
			Settings: p.settings,
			Role:     p.role,
			Samples:  [][]float64{returns},
			Figures:  []report.Estimate{report.Mean(returns), report.Exactly(steps.Value)},
		}
		if constrained {
			used := p.budgetUsed()
			entry.Excess = used.Value - 1
			entry.Figures = append(entry.Figures, used)
		}
		for _, metric := range metrics {
			entry.Figures = append(entry.Figures, p.metric(metric))
		}
		contest.Entries = append(contest.Entries, entry)
		for _, o := range p.outcomes {
			if o.cut {
				cut++
			}
		}
	}
	t := contest.Table(fmt.Sprintf("%d new episodes of %s", e.Episodes, name), columns)
	t.Notes = append(t.Notes, "± is a 95% interval over the episodes, for this one trained policy. Every method meets the same seeds.")
	t.Notes = append(t.Notes, partialMetricNotes(e.played, metrics)...)
	if cut > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("--episode-limit cut %d episodes short, of all the methods' together.", cut))
	}
	return t
}

// Illustrate implements task.Illustrator.
func (e *Evaluation) Illustrate(context.Context, *policyfile.File) ([]report.Picture, error) {
	chart := &report.Chart{X: report.Axis{Title: "share of the episodes", Scale: report.Share}, Y: report.Axis{Title: "return"}}
	shares := make([]float64, e.Episodes)
	for i := range shares {
		shares[i] = float64(i) / float64(e.Episodes-1)
	}
	for _, p := range e.played {
		chart.Series = append(chart.Series, report.Series{Name: p.method, X: shares, Y: slices.Sorted(slices.Values(p.returns()))})
	}
	return []report.Picture{{
		Title: "The episodes, from worst to best", Chart: chart,
		Caption: "Each method's returns on the table's episodes, sorted. The left end shows the bad episodes that a mean hides.",
	}}, nil
}
