package cartpole

import (
	"context"
	"errors"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/eval/usermethod"
)

// Admit implements task.Referee.
func (s *scenario) Admit(own *usermethod.Method) error {
	s.own = own
	if own.IsFile() {
		return errors.New("--answers makes no sense for cartpole, where each state follows from the last action: use --controller")
	}
	return nil
}

// playOwn gives all the episodes to one life of the program, and tells it which step of one it is at.
func (s *scenario) playOwn(ctx context.Context) (entry compare.Entry, err error) {
	type question struct {
		state
		Step int `json:"step"`
	}
	setup := struct {
		Task     string `json:"task"`
		MaxSteps int    `json:"max_steps"`
	}{name, cartpole.MaxSteps}
	err = s.own.Play(ctx, setup, func(_ context.Context, session *usermethod.Session) error {
		entry = s.entry(report.Own, compare.Own, func() cartpole.Controller {
			step := -1
			return func(observation []float32) int {
				var answer push
				step++
				_ = session.Ask(question{state: state{Observation: observation}, Step: step}, &answer) // Play returns the fault
				return answer.Action
			}
		})
		return nil
	})
	entry.Settings = s.own.Name
	return entry, err
}
