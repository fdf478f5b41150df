// Package external plays a simulator that is another program, in any language, over
// the lines of JSON and the binary frames that docs/simulator-protocol.md describes. Host is the
// other side, for our own simulators. The package knows nothing of policies, and starts
// no program but the one that it is given.
package external

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/base/subprocess"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// protocolVersion changes whenever a line changes its form or meaning.
const protocolVersion = 1

// A greeting is the program's first line.
type greeting struct {
	Troupe int `json:"troupe"` // the protocolVersion
	vecenv.Description
	Snapshots bool     `json:"snapshots,omitempty"` // whether it can save and load
	Notes     []string `json:"notes,omitempty"`     // for the log

	Binary      bool `json:"binary,omitempty"`      // resets and steps may come as frames
	Constrained bool `json:"constrained,omitempty"` // a frame that answers a step has costs and budgets
	HasMetrics  bool `json:"has_metrics,omitempty"` // it answers requests for them
	Vector      bool `json:"vector,omitempty"`      // it takes frames for batches
}

type request struct {
	Do      string   `json:"do"` // reset, step, save, load or metrics
	Copies  []int    `json:"copies"`
	Seeds   []uint64 `json:"seeds,omitempty"`
	Actions any      `json:"actions,omitempty"` // which line fills in from the rows
	States  []string `json:"states,omitempty"`

	rows   codec.Floats // the actions, in the simulator's units
	vector bool         // the copies are one batch
}

// line encodes a request as JSON.
func (r *request) line(shape envs.Shape) ([]byte, error) {
	if r.Do == "step" && vecenv.IsList(shape) {
		r.Actions = slices.Collect(slices.Chunk([]float32(r.rows), vecenv.Width(shape)))
	} else if r.Do == "step" {
		r.Actions = []float32(r.rows) // whole numbers are written without a point
	}
	return json.Marshal(r)
}

// A reply has one item in each list for each of the request's copies.
type reply struct {
	Observations [][]float32          `json:"observations,omitempty"`
	Allowed      [][]bool             `json:"allowed,omitempty"`
	Rewards      []float64            `json:"rewards,omitempty" range:"-1e30,1e30"`
	Terminated   []bool               `json:"terminated,omitempty"`
	Truncated    []bool               `json:"truncated,omitempty"`
	Instant      []bool               `json:"instant,omitempty"`
	Costs        []float64            `json:"costs,omitempty" range:"-1e30,1e30"`
	Budgets      []float64            `json:"budgets,omitempty" range:"-1e30,1e30"`
	States       []string             `json:"states,omitempty"`
	Metrics      []map[string]float64 `json:"episode_metrics,omitempty"`
	Error        string               `json:"error,omitempty"`
}

// notFinite is how Python, C and Java print what JSON has no number for.
var notFinite = regexp.MustCompile(`(?i)[\[,:]\s*(-?(?:nan|inf(?:inity)?))\s*[\],}]`)

var listName = regexp.MustCompile(`"(\w+)"\s*:`)

// decode reads a line. Its error follows "the simulator" in a sentence.
func decode(line []byte, pointer any) error {
	err := strictjson.DecodeKnown(line, pointer)
	if err == nil {
		return nil
	}
	if line[0] != '{' {
		return fmt.Errorf("printed %#.60q, which is no answer: print all else to standard error", line)
	}
	if at := notFinite.FindSubmatchIndex(line); at != nil {
		if names := listName.FindAllSubmatch(line[:at[2]], -1); names != nil {
			return fmt.Errorf("sent %s in %q, and every number must be finite", line[at[2]:at[3]], names[len(names)-1][1])
		}
	}
	return fmt.Errorf("printed %#.60q: %w", line, err)
}

// strayLimit matches the keys under which a program may try to send a mask or a budget.
var strayLimit = regexp.MustCompile(`(?i)mask|^(?:allowed|legal|valid|avail(?:able)?)_?actions$|^budget$`)

// checkKeys refuses a limit under a key that the protocol does not have. Other unknown keys are passed over.
func checkKeys(line []byte) error {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(line, &members) // it has been decoded already
	for _, key := range slices.Sorted(maps.Keys(members)) {
		isOurs := strings.EqualFold(key, "masked") || strings.EqualFold(key, "mask_by_part")
		if strayLimit.MatchString(key) && !isOurs {
			return fmt.Errorf(`sent %.60q, which would not be kept: a mask is "allowed", with "masked" in the first line, and a constraint is "costs" and "budgets"`, key)
		}
	}
	return nil
}

// exchange sends a line, unless that is empty, and returns the program's next.
func (s *Set) exchange(line []byte) ([]byte, error) {
	line, err := s.process.Ask(line, s.program.Timeout)
	if errors.Is(err, subprocess.ErrLate) {
		err = fmt.Errorf("%w: it must end each line and flush it, and must not wait for the end of its input, which stays open; if it is just slow, raise --simulator-timeout", err)
	}
	return line, err
}

// failure is the error that a program reports in place of an answer.
func failure(text string) error { return fmt.Errorf("failed: %.500s", text) }

// send returns the program's answer to a request.
func (s *Set) send(r *request) ([]byte, error) {
	if s.greeting.Binary && (r.Do == "reset" || r.Do == "step") {
		return s.exchange(r.frame())
	}
	line, err := r.line(s.Shape())
	if err != nil {
		return nil, fmt.Errorf("cannot be sent its request: %w", err)
	}
	return s.exchange(line)
}

// ask sends a request, and returns a reply that has all that it calls for.
func (s *Set) ask(r *request) (*reply, error) {
	line, err := s.send(r)
	if err != nil {
		return nil, err
	}
	if subprocess.IsFrame(line) {
		answer, err := s.greeting.readFrame(line, r)
		if err != nil {
			return nil, err
		}
		return answer, answer.check(r, s.Description)
	}
	answer := new(reply)
	if err := decode(line, answer); err != nil {
		return nil, err
	}
	if answer.Error != "" {
		return nil, failure(answer.Error)
	}
	if !s.answered[r.Do] { // only the first of a kind, since that reads the line again
		s.answered[r.Do] = true
		if err := checkKeys(line); err != nil {
			return nil, err
		}
	}
	return answer, answer.check(r, s.Description)
}

func (s *Set) greet() (g greeting, err error) {
	line, err := s.exchange(nil)
	if err != nil {
		return g, err
	}
	var reported struct{ Error string }
	_ = json.Unmarshal(line, &reported) // decode says what else is wrong
	if reported.Error != "" {
		return g, failure(reported.Error)
	}
	var version struct {
		Troupe int `json:"troupe"`
	}
	if err := decode(line, &version); err != nil {
		return g, err
	}
	if version.Troupe != protocolVersion {
		return g, fmt.Errorf("speaks version %d of the protocol, and this release version %d", version.Troupe, protocolVersion)
	}
	if err := decode(line, &g); err != nil {
		return g, err
	}
	if err := checkKeys(line); err != nil {
		return g, err
	}
	if err := g.Check(); err != nil {
		return g, fmt.Errorf("describes itself wrongly: %w", err)
	}
	return g, nil
}

// check returns an error unless the reply has all that a request calls for.
func (a *reply) check(r *request, d vecenv.Description) (err error) {
	n := len(r.Copies)
	need := func(name string, got, want int) {
		if got != want && err == nil {
			err = fmt.Errorf("answered a %s with %d %s, not %d", r.Do, got, name, want)
		}
	}
	if r.Do == "save" {
		need(`"states"`, len(a.States), n)
		return err
	}
	if r.Do == "metrics" {
		need(`"episode_metrics"`, len(a.Metrics), n)
		return err
	}
	need(`"observations"`, len(a.Observations), n)
	for _, o := range a.Observations {
		need("values in an observation", len(o), d.Observations)
	}
	if r.Do == "step" {
		need(`"rewards"`, len(a.Rewards), n)
		need(`"terminated"`, len(a.Terminated), n)
		need(`"truncated"`, len(a.Truncated), n)
		if len(a.Instant) > 0 {
			need(`"instant"`, len(a.Instant), n)
		}
		if len(a.Costs)+len(a.Budgets) > 0 {
			need(`"costs"`, len(a.Costs), n)
			need(`"budgets"`, len(a.Budgets), n)
		}
	}
	if !d.Masked {
		if len(a.Allowed) > 0 && err == nil {
			err = errors.New(`sent "allowed", but its first line does not say "masked"`)
		}
		return err
	}
	need(`"allowed"`, len(a.Allowed), n)
	for i, allowed := range a.Allowed {
		need(`values in a row of "allowed"`, len(allowed), d.MaskLength())
		if err != nil || r.Do == "step" && (a.Terminated[i] || a.Truncated[i]) {
			continue
		}
		if fault := vecenv.CheckMask(d.Shape, allowed); fault != nil {
			err = fault
		}
	}
	return err
}
