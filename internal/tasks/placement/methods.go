package placement

import (
	"cmp"
	"fmt"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/tasks/placement/seq2seq"
	"github.com/troupe/troupe/internal/tasks/task"
)

// The names of the methods that other code singles out.
const (
	seq2seqName   = "seq2seq"
	untrainedName = "untrained"
	exactName     = "exact"
	tabuName      = "tabu"
	polishedName  = "polished-nearest-fit"
	nearestName   = "nearest-fit"

	pricedName         = "priced"
	untrainedWorthName = "untrained-worth"
	policyName         = "policy" // the online table's name for its learned method
)

// The searches count their work, so that no answer depends on a clock.
const (
	exactEffort = 10_000_000 // some tens of milliseconds
	tuningSteps = 600        // of tabu search, on each request that it is tuned on

	pricedWidth  = 16      // of the beam
	pricedEffort = 100_000 // of the exact solver that it asks too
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
	alias    string // its key, if that is not its name
}

// key tells an actor which method is meant.
func (m method) key() string { return cmp.Or(m.alias, m.name) }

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
		{name: tabuName, settings: tabu, place: t.Tabu.Method(steps)},
		{name: polishedName, settings: "the policy's local search", place: placement.Polished(placement.NearestFit)},
		{name: nearestName, place: placement.NearestFit},
		{name: "first-fit", place: placement.FirstFit},
	}
}

// backed returns a method as it is deployed: where the exact solver runs out of effort, the policy answers too.
func (t *trained) backed(m method) method {
	if m.name == exactName {
		m.place = placement.Backed(m.place, t.policy.Method(t.Decoding))
		m.alias = "exact, as it is deployed"
	}
	return m
}

// deployed returns one of the methods, as it is deployed.
func (t *trained) deployed(name string, effort float64) (method, error) {
	m, err := task.Choose(name, t.methods(effort), nameOf)
	return t.backed(m), err
}

func nameOf(m method) string { return m.name }

// pricedMethods returns the online search with the learned worth, and its ablations.
// A policy that has not learned the worth has none.
func (t *trained) pricedMethods(effort float64, refuses bool) []method {
	if t.worth == nil {
		return nil
	}
	search := func(weights []float64, refuses bool) placement.Method {
		return placement.Priced{Weights: weights, Usual: t.Usual, Width: pricedWidth, Effort: max(1, int(effort*pricedEffort)), Refuses: refuses}.Place
	}
	return []method{
		{name: pricedName, role: compare.Learned, place: search(t.worth, refuses)},
		{name: "no-refusals", role: compare.Ablation, place: search(t.worth, false)},
		{name: untrainedWorthName, role: compare.Ablation, place: search(placement.StartWeights(), refuses)},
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
