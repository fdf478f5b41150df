package forecast

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
	"github.com/troupe/troupe/internal/tasks/task"
)

// evaluator is the flags of "policy eval".
type evaluator struct {
	scenario `embed:""`
	Steps    int `default:"1" group:"The closing table" help:"How many steps ahead each test row is forecast."`
}

// Prepare implements task.Evaluator.
func (e *evaluator) Prepare(seeds task.Seeds, log hclog.Logger) error {
	if err := validate.Between("--steps", e.Steps, 1, mostSteps); err != nil {
		return err
	}
	e.ahead = e.Steps
	return e.scenario.Prepare(seeds, log)
}

// steps returns how far ahead the table looks.
func (s *scenario) steps() int { return max(s.ahead, 1) }

// modelMethods returns the model, what is served, and the model without fine-tuning, unless those are the same.
func modelMethods(policy *saved) []string {
	methods := []string{policy.Method}
	if policy.Choices != nil {
		methods = append(methods, served)
	}
	if policy.tuned() {
		methods = append(methods, shared)
	}
	return methods
}

// markMethods scores some of a policy's methods, so many steps ahead.
func markMethods(ctx context.Context, policy *saved, methods []string, steps int, clients []*forecast.Client) ([]marking, error) {
	scores, err := examine(ctx, scoring, exam{policy: policy, Methods: methods, Steps: steps}, clients)
	if err != nil {
		return nil, err
	}
	markings := make([]marking, len(methods))
	for m, name := range methods {
		markings[m] = marking{name: name, quantile: policy.hasUpper(name), scores: make([][]forecast.Score, len(clients))}
		for i, columns := range scores {
			for _, byMethod := range columns {
				markings[m].scores[i] = append(markings[m].scores[i], byMethod[m])
			}
		}
	}
	return markings, nil
}

// Evaluate implements task.Evaluator.
func (s *scenario) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	policy, err := load(file)
	if err != nil {
		return nil, err
	}
	if err := policy.Forecaster.Architecture.Reaches(s.steps()); err != nil {
		return nil, err
	}
	if s.rowsAreAtSites(policy) {
		if s.steps() > 1 {
			return nil, errors.New("the sites of a true federation report only one step ahead: for --steps, name a site's folder, or give --data")
		}
		if s.own != nil {
			return nil, errors.New("the learner of a true federation has no rows to score your method on: name a site's folder, or give --data")
		}
		return policy.sitesTable(), nil
	}
	ctx = policy.confine(ctx)
	card, err := s.scorecard(ctx, policy)
	if err != nil {
		return nil, err
	}
	table := card.table(policy, s.roster.Len())
	if s.leads != nil {
		table.Details.Details = s.leads.table()
		table.Verdict.Also = s.leads.verdict()
	}
	if policy.Choices != nil {
		table.Verdict.Deployed = "A series that another method forecast better before this test gets that method instead. The table's served forecast is that mix."
	}
	if s.own != nil {
		table.Rows[len(table.Rows)-1].Settings = s.own.Name
	}
	if s.overlapsTraining(policy.Forecaster) {
		table.Title = card.title("rows that it partly trained on")
		table.Verdict.Caution = "The test rows start before the training rows ended, which flatters the model: move --test-from."
	}
	return table, nil
}

// confine returns the context for calls on a policy's rows. Those of a site go to no actor.
func (s *saved) confine(ctx context.Context) context.Context {
	if s.AtSite {
		return calls.On(ctx, nil, nil)
	}
	return ctx
}

// leadCard scores the leads once, for the table and the pictures.
func (s *scenario) leadCard(ctx context.Context, policy *saved) (*leadCard, error) {
	if s.leads != nil {
		return s.leads, nil
	}
	card, err := scoreLeads(ctx, policy, parallel.Map(s.scored(), s.roster.Client))
	if err != nil {
		return nil, err
	}
	s.leads = card
	return card, nil
}

func (s *scenario) overlapsTraining(f *bigru.Forecaster) bool {
	for _, c := range s.roster.Given {
		for _, column := range c.Columns {
			if f.TrainedThrough(column.Values) > c.Train {
				return true
			}
		}
	}
	return false
}

// rowsAreAtSites reports whether the run is the learner's of a true federation, and no file was given.
func (s *scenario) rowsAreAtSites(policy *saved) bool {
	return len(policy.Forecaster.Members) == 0 && len(s.Files.Data) == 0 && !policy.Privacy.Simulated
}

// match gives a client and the member that was trained on it one name, so that it gets its fine-tuned weights.
func (s *scenario) match(f *bigru.Forecaster) {
	if isLabel(s.ClientBy) { // whose clients have their names from the rows
		return
	}
	for i, file := range s.Files.Data {
		if name, found := memberLike(f, file); found && !slices.ContainsFunc(s.roster.Given, func(c forecast.Client) bool { return c.Name == name }) {
			s.roster.Given[i].Name = name
		}
	}
	if len(f.Members) == 1 && s.roster.Len() == 1 {
		f.Members[0].Name = s.roster.Client(0).Name // the one client, whatever its file is now called
	}
}

// scorecard scores every method, and the leads too if the horizon is more than a step.
func (s *scenario) scorecard(ctx context.Context, policy *saved) (*scorecard, error) {
	s.match(policy.Forecaster)
	scored := s.scored()
	clients := parallel.Map(scored, s.roster.Client)
	var own []marking
	if s.own != nil { // first, so that a fault in it is told at once
		m, err := s.playOwn(ctx, clients, scored)
		if err != nil {
			return nil, err
		}
		own = []marking{m}
	}
	for _, c := range clients {
		if err := policy.Forecaster.Takes(c); err != nil {
			return nil, err
		}
	}

	ctx, end := calls.Show(ctx, "evaluating", 0)
	defer end()
	models := modelMethods(policy)
	var markings, ablations []marking
	err := calls.All(
		func() (err error) {
			ablations, err = s.ablations(ctx, policy, clients)
			return err
		},
		func() (err error) {
			markings, err = markMethods(ctx, policy, slices.Concat(models, classicNames()), s.steps(), clients)
			return err
		},
		func() (err error) {
			if policy.Forecaster.Architecture.Horizon > 1 {
				_, err = s.leadCard(ctx, policy)
			}
			return err
		},
	)
	if err != nil {
		return nil, err
	}
	card := newScorecard(clients, slices.Concat(markings[:len(models)], ablations, markings[len(models):], own))
	card.steps = s.steps()
	for i, c := range clients {
		card.nameSuspects(c, s.grid(scored[i]))
	}
	return card, nil
}
