package external

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/base/subprocess"
)

// A counter adds up its actions, and forbids the one that it was last given.
type counter struct{ Sum, Last int }

func (counter) Shape() envs.Shape { return envs.Shape{Observations: 1, Actions: 3, Masked: true} }
func (counter) New() envs.Env     { return new(counter) }

func (c *counter) State() any        { return c }
func (c *counter) Reset(seed uint64) { *c = counter{Sum: int(seed)} }

func (c *counter) Observe(observation []float32, allowed []bool) {
	observation[0] = float32(c.Sum)
	for action := range allowed {
		allowed[action] = action != c.Last
	}
}

func (c *counter) Step(action int) envs.Step {
	c.Sum += action
	c.Last = action
	return envs.Step{Reward: float64(action), Cost: 2, Budget: 3, Instant: action == 1, Truncated: c.Sum >= 100}
}

func hostCounter(input string) (first *greeting, rest []byte, err error) {
	var out bytes.Buffer
	err = Host(strings.NewReader(input), &out, Hosted{Simulator: counter{}, Name: "counter", Constrained: true})
	line, rest, _ := bytes.Cut(out.Bytes(), []byte("\n"))
	first = new(greeting)
	_ = json.Unmarshal(line, first)
	return first, rest, err
}

func TestAHostAnswersLinesAndFramesAlike(t *testing.T) {
	const reset = `{"do": "reset", "copies": [4, 9], "seeds": [10, 99]}` + "\n"
	const want = `{"observations":[[12],[100],[12]],"allowed":[[true,true,false],[true,false,true],[false,true,true]],"rewards":[2,1,0],` +
		`"terminated":[false,false,false],"truncated":[false,true,false],"instant":[false,true,false],"costs":[2,2,2],"budgets":[3,3,3]}`
	step := &request{Do: "step", Copies: []int{4, 9, 4}, rows: []float32{2, 0, 2}} // the last two are forbidden

	line, _ := step.line(counter{}.Shape())
	_, out, err := hostCounter(reset + string(line))
	if _, got, _ := strings.Cut(string(out), "\n"); err != nil || got != want+"\n" {
		t.Errorf("a line gets %s, and %v", got, err)
	}

	first, out, err := hostCounter(reset + string(step.frame()))
	if err != nil {
		t.Fatal(err)
	}
	_, frame, _ := bytes.Cut(out, []byte("\n"))
	answer, err := first.readFrame(frame, step)
	if got, _ := json.Marshal(answer); err != nil || string(got) != want {
		t.Errorf("a frame gets %s, and %v", got, err)
	}
}

func TestAHostNamesWhatIsWrongWithARequest(t *testing.T) {
	const reset = `{"do": "reset", "copies": [0], "seeds": [99]}` + "\n"
	for input, want := range map[string]string{
		`{"do": "step", "copies": [0], "actions": [1]}`:               "copy 0 has no episode in progress",
		reset + `{"do": "step", "copies": [0, 0], "actions": [1, 2]}`: "copy 0 has no episode in progress",
		reset + `{"do": "step", "copies": [0], "actions": [3]}`:       "from 0 to 2",
		reset + `{"do": "step", "copies": [0], "actions": [0.5]}`:     "the action 0.5",
		`{"do": "reset", "copies": [0]}`:                              "a seed",
		`{"do": "load", "copies": [0], "states": ["?"]}`:              "cannot load its state",
		`{"do": "save", "copies": [3]}`:                               "copy 3",
		"hello":                                                       "a request",
		string(subprocess.Seal(append(newFrame(stepFrame), 1))):       "neither a reset nor a step",
	} {
		if _, out, err := hostCounter(input); err == nil || !bytes.Contains(out, []byte(want)) {
			t.Errorf("%q gets %s, want %q", input, out, want)
		}
	}
}

func TestAFrameIsCheckedAsALineIs(t *testing.T) {
	first, _, _ := hostCounter("")
	step := &request{Do: "step", Copies: []int{0}}
	for want, spoil := range map[string]func(*reply){
		`NaN in "rewards"`:         func(a *reply) { a.Rewards[0] = math.NaN() },
		`1e+31 in "costs"`:         func(a *reply) { a.Costs[0] = 1e31 },
		`+Inf in "observations"`:   func(a *reply) { a.Observations[0][0] = float32(math.Inf(1)) },
		"36 bytes, not 'a' and 32": func(a *reply) { a.Observations[0] = []float32{1, 2} },
	} {
		one := func() []float64 { return []float64{1} }
		no := []bool{false}
		a := &reply{
			Observations: [][]float32{{1}}, Allowed: [][]bool{slices.Repeat([]bool{true}, 3)},
			Rewards: one(), Costs: one(), Budgets: one(), Terminated: no, Truncated: no, Instant: no,
		}
		spoil(a)
		if _, err := first.readFrame(a.frame(nil), step); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}
