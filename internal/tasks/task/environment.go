package task

import (
	"context"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/sim/external"
)

// An Environment is a task's simulator for a researcher's own agent, as "policy simulate"
// offers it. Its fields with kong tags are some of the Trainer's flags.
type Environment interface {
	// Prepare is that of an Evaluator.
	Prepare(seeds Seeds, log hclog.Logger) error
	// Simulator plays inputs that the task's table does not.
	Simulator(ctx context.Context) (external.Hosted, error)
}

// AskAgent returns the choices of a controller that IsAgent. It is shown what the task's
// Environment would show it, without the hints, and its answers count as they would there.
// After a fault, which Play returns, it takes the first action that is allowed.
func AskAgent(session *usermethod.Session, seen int) func(observation []float32, allowed []bool) int {
	var question struct {
		Observation []float32 `json:"observation"`
		Allowed     []bool    `json:"allowed"`
		Step        int       `json:"step"`
	}
	return func(observation []float32, allowed []bool) int {
		question.Observation = observation[:seen]
		question.Allowed = allowed
		var answer struct {
			Action int `json:"action"`
		}
		err := session.Ask(question, &answer)
		question.Step++
		if err == nil && (answer.Action < 0 || answer.Action >= len(allowed)) {
			err = session.Reject(strictjson.Errorf("action", "must be from 0 to %d, not %d", len(allowed)-1, answer.Action))
		}
		if err != nil {
			answer.Action = 0
		}
		return external.Permitted(answer.Action, allowed)
	}
}
