package usersim

import (
	"encoding/json"
	"errors"

	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// Admit implements task.Referee.
func (e *Evaluation) Admit(own *usermethod.Method) error {
	e.own = own
	if own.IsFile() {
		return errors.New("--answers makes no sense for a simulator, where each state follows from the last action: use --controller")
	}
	return nil
}

// ownController asks the user's program, and tells it which step of the episode it is at.
func ownController(s *usermethod.Session, d vecenv.Description) Controller {
	var question struct {
		state
		Step int `json:"step"`
	}
	return func(dst, observation []float32, allowed []bool) ([]float32, error) {
		defer func() { question.Step++ }()
		question.state = state{Observation: observation[:d.Seen()], Allowed: d.WrittenMask(allowed)}
		if d.Form != nil {
			var answer act[json.RawMessage]
			if err := s.Ask(question, &answer); err != nil {
				return nil, err
			}
			row, err := readAction(d, answer.Action, allowed)
			return append(dst, row...), s.Reject(err)
		}
		if !vecenv.IsList(d.Shape) {
			var answer act[int]
			err := s.Ask(question, &answer)
			return append(dst, float32(answer.Action)), err
		}
		var answer act[[]float32]
		if err := s.Ask(question, &answer); err != nil {
			return nil, err
		}
		if len(answer.Action) != d.Values() {
			return nil, strictjson.Errorf("action", "must have %d numbers, not %d", d.Values(), len(answer.Action))
		}
		err := admitList(d, answer.Action, allowed)
		return append(dst, answer.Action...), s.Reject(err)
	}
}

// admitList makes a list of values in the simulator's units a row, or says why a policy could not have given it.
func admitList(d vecenv.Description, values []float32, allowed []bool) error {
	d.Unscale(values)
	if err := vecenv.Admit(values, d.Shape, allowed); err != nil {
		return strictjson.Errorf("action", "cannot be taken: %v", err)
	}
	return nil
}

// readAction returns the row for an action in the simulator's own form.
func readAction(d vecenv.Description, text []byte, allowed []bool) (row []float32, _ error) {
	var action any
	values := make([]float64, d.Values())
	if json.Unmarshal(text, &action) != nil || !d.Form.Read(action, values) {
		example, _ := json.Marshal(d.Form.Fill(func(int) any { return 0 }))
		return nil, strictjson.Errorf("action", "must be numbers in the form %.200s", example)
	}
	if vecenv.IsList(d.Shape) {
		for _, x := range values {
			row = append(row, float32(x))
		}
		return row, admitList(d, row, allowed)
	}
	number, err := d.Number(values)
	if err != nil {
		return nil, strictjson.Errorf("action", "%v", err)
	}
	if d.Masked && !allowed[number] {
		return nil, strictjson.Errorf("action", "is not allowed")
	}
	return []float32{float32(number)}, nil
}
