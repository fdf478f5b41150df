package placement

import (
	"fmt"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/tasks/placement/seq2seq"
)

// The names of the methods that other code singles out.
const (
	seq2seqName   = "seq2seq"
	untrainedName = "untrained"
	exactName     = "exact"
	nearestName   = "nearest-fit"
)

// The searches count their work, so that no answer depends on a clock.
const (
	exactEffort = 10_000_000 // some tens of milliseconds
	tuningSteps = 600        // of tabu search, on each request that it is tuned on
)

// tabuBudget is the steps that take tabu search at least as long as the policy takes over so many drafts.
func tabuBudget(drafts int) int {
	const stepsPerDraft = 8
	return max(tuningSteps, stepsPerDraft*drafts)
}

// A method is a way of placing, with its part in the comparison.
type method struct {
	name     string
	settings string
	role     compare.Role
	place    placement.Method
}

// name is that of the learned method.
func (t *trained) name() string {
	if t.Paper {
		return "paper"
	}
	return seq2seqName
}

// methods returns all that can be deployed, the learned one first. The effort
// multiplies the budgets of the exact solver and of tabu search.
func (t *trained) methods(effort float64) []method {
	d := t.Decoding
	drafts := fmt.Sprintf("the best of %d × %d drafts, at temperatures up to %g", t.Models, d.Samples+1, d.Temperature)
	steps := int(effort * float64(t.TabuSteps))
	tabu := fmt.Sprintf("%d steps; tenure %d, pressure %g, patience %d", steps, t.Tabu.Tenure, t.Tabu.Pressure, t.Tabu.Patience)
	exact := func(c *placement.Case) ([]int, error) { return c.Exact(int(effort * exactEffort)) }
	return []method{
		{name: t.name(), settings: drafts, role: compare.Learned, place: t.policy.Method(d)},
		{name: untrainedName, settings: "the same search, under untrained weights", role: compare.Ablation, place: t.untrained().Method(d)},
		{name: exactName, settings: "branch and bound", place: exact},
		{name: "tabu", settings: tabu, place: t.Tabu.Method(steps)},
		{name: "polished-nearest-fit", settings: "the policy's local search", place: placement.Polished(placement.NearestFit)},
		{name: nearestName, place: placement.NearestFit},
		{name: "first-fit", place: placement.FirstFit},
	}
}

// untrained returns the models as a run with the default seed starts them.
func (t *trained) untrained() *seq2seq.Policy {
	const seed = 1
	model := seq2seq.NewModel(t.Hidden)
	return model.Policy(model.Initial(seq2seq.Settings{Models: t.Models}, seed).Weights)
}

// decodings returns the policy with less and less of its search. None can give a
// better answer than the whole, so none is a candidate for deployment.
func (t *trained) decodings() (methods []method) {
	d := t.Decoding
	if d.Polish {
		d.Polish = false
		methods = append(methods, method{name: "no-polish", settings: "the models alone", role: compare.Ablation, place: t.policy.Method(d)})
	}
	if d.Samples > 0 {
		d.Samples = 0
		methods = append(methods, method{name: "greedy", settings: "the models alone, without sampling", role: compare.Ablation, place: t.policy.Method(d)})
	}
	return methods
}
