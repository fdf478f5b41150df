package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/troupe/troupe/internal/base/suggest"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
	"github.com/troupe/troupe/internal/tasks/task"
)

// saved is what the policy file holds beside the tensors.
type saved struct {
	Method     string            `json:"method"` // what tables call it
	Forecaster *bigru.Forecaster `json:"forecaster"`
	Training   bigru.Settings    `json:"training"` // so that the ablations can be trained alike
	Seed       uint64            `json:"seed"`
	Reading    series.Options    `json:"reading"`
	Spent      spending          `json:"spent"`
	Sites      []summary         `json:"sites,omitempty"`    // what a federation's sites said of their results
	Figures    figureSums        `json:"figures,omitempty"`  // in place of that, with secure aggregation
	Finished   int               `json:"finished,omitempty"` // the sites in that sum
	Privacy    guarantee         `json:"privacy,omitzero"`
	AtSite     bool              `json:"at_site,omitempty"`
	ClientBy   string            `json:"client_by,omitempty"`

	// Choices are nil if one method serves every series. Otherwise each is served by its own, whether or not it is among them.
	Choices choices `json:"choices,omitzero"`

	deployed string // the policy file's
}

func (s *saved) file() (*policyfile.File, error) {
	file, err := policyfile.New(name, s.Forecaster.Tensors(), s)
	if err != nil {
		return nil, err
	}
	file.Deployed = s.deployed
	return file, nil
}

func load(file *policyfile.File) (*saved, error) {
	s := &saved{Forecaster: new(bigru.Forecaster), deployed: file.Deployed}
	if err := file.Settings(s); err != nil {
		return nil, err
	}
	if s.Forecaster == nil {
		return nil, errors.New("the policy holds no forecaster")
	}
	return s, validate.First(s.Training.Check(), s.Forecaster.Load(file), s.checkChoices())
}

// tuned reports whether any client has weights of its own.
func (s *saved) tuned() bool {
	return slices.ContainsFunc(s.Forecaster.Members, func(m bigru.Member) bool { return m.Tuned })
}

func (s *saved) hasQuantiles() bool { return s.Forecaster.Architecture.Framing == "relative" }

// hasUpper reports whether the table counts the values under a method's upper quantile.
func (s *saved) hasUpper(method string) bool {
	if classicNamed(method) != nil {
		return method == pastWeeks
	}
	return s.hasQuantiles()
}

// choice is the flag that puts another method in the deployed one's place.
type choice struct {
	Method string `placeholder:"NAME" help:"model, shared, linear, seasonal, weekly, past-weeks or persistence. Default: the one that has forecast each series best."`

	standsIn bool // no method was asked for, so a baseline must answer in the shape of the model
}

// settle checks the method, or else takes the one that a policy deploys.
func (c *choice) settle(policy *saved) (err error) {
	c.standsIn = c.Method == ""
	names := append([]string{anyModel, policy.Method}, alternatives...)
	usual := policy.deployed
	if policy.Choices != nil {
		names = append(names, served)
		usual = served
	}
	c.Method, err = task.Choose(cmp.Or(c.Method, usual), names, func(name string) string { return name })
	if c.Method == anyModel {
		c.Method = policy.Method
	}
	return err
}

// memberLike returns the name of the trained client that a file's path ends like.
func memberLike(f *bigru.Forecaster, file config.File) (name string, found bool) {
	for _, ending := range slices.Backward(file.Endings()) {
		name = clientName(ending)
		if f.Knows(name) {
			return name, true
		}
	}
	return name, false
}

// identify returns the member whose weights a series should get: the one that was
// chosen, or the only one. Otherwise the series keeps the name that it has.
func identify(f *bigru.Forecaster, chosen, own string) (string, error) {
	var names []string
	for _, m := range f.Members {
		names = append(names, m.Name)
	}
	if chosen != "" && !f.Knows(chosen) {
		if near, ok := suggest.Closest(chosen, names); ok {
			return "", fmt.Errorf("the run has no client %.100q; did you mean %q?", chosen, near)
		}
		return "", fmt.Errorf("the run has no client %.100q", chosen)
	}
	if len(names) == 1 {
		return names[0], nil
	}
	return cmp.Or(chosen, own), nil
}
