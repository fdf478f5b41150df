package envstest_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/envstest"
)

// A walk is a sound simulator, but for the one fault that it is told to have.
type walk struct {
	fault  string
	shared *float64
	hidden float64
	clock  int
	rng    *rand.Rand

	X, Drift float64
	Steps    int
	Noise    envs.Random
	Visits   map[int]int
	Extra    any
}

func (w walk) Shape() envs.Shape {
	switch w.fault {
	case "no actions":
		return envs.Shape{Observations: 2}
	case "says continuous":
		return envs.Shape{Observations: 2, Actions: 3, Continuous: true}
	case "too few observations":
		return envs.Shape{Observations: 1, Actions: 3, Masked: true}
	case "too many observations":
		return envs.Shape{Observations: 3, Actions: 3, Masked: true}
	case "too many actions":
		return envs.Shape{Observations: 2, Actions: 4, Masked: true}
	}
	return envs.Shape{Observations: 2, Actions: 3, Masked: true}
}

func (w walk) New() envs.Env { return &w }

func (w *walk) State() any {
	if w.fault == "state by value" {
		return *w
	}
	return w
}

func (w *walk) Reset(seed uint64) {
	w.X = 0
	w.Steps = 0
	w.Noise = envs.Random(seed)
	w.clock = 0
	*w.shared = 0
	switch w.fault {
	case "hidden sum":
		w.hidden = 0
	case "own generator":
		w.rng = rand.New(rand.NewPCG(seed, 0))
	case "map":
		w.Visits = map[int]int{1: 1, 2: 2, 3: 3}
	case "function":
		w.Extra = func() {}
	case "stale cache":
		w.hidden = 0
		w.Drift = w.Noise.Float64()
	}
}

func (w *walk) Observe(o []float32, allowed []bool) {
	o[0] = float32(w.X)
	o[1] = float32(w.Steps)
	allowed[0] = w.X > -2
	allowed[1] = true
	allowed[2] = w.X < 2
	switch w.fault {
	case "draws as it observes":
		o[0] += float32(w.Noise.Normal())
	case "global noise in observations":
		o[0] += rand.Float32()
	case "infinite observation":
		o[1] = 1 / float32(w.Steps-7)
	case "bad last observation":
		o[1] = 1 / float32(w.Steps-30)
	case "dead end":
		allowed[0] = false
		allowed[1] = w.Steps != 9
		allowed[2] = false
	}
}

func (w *walk) Step(action int) envs.Step {
	if action == 0 && w.X <= -2 || action == 2 && w.X >= 2 {
		panic("a forbidden action")
	}
	w.X += float64(action-1) + w.Noise.Normal()/4
	w.Steps++
	step := envs.Step{Reward: -math.Abs(w.X), Truncated: w.Steps == 30}
	switch w.fault {
	case "global generator":
		w.X += rand.Float64()
	case "not reset":
		w.Drift++
		step.Reward += w.Drift
	case "shared":
		*w.shared++
		step.Reward += *w.shared
	case "hidden sum":
		w.hidden += w.X
		step.Cost = w.hidden
	case "hidden clock":
		w.clock++
		step.Truncated = w.clock == 30
	case "own generator":
		w.X += w.rng.Float64()
	case "stale cache":
		if w.hidden == 0 { // a new copy works it out from the state, but a used one has another episode's
			w.hidden = w.Drift
		}
		step.Reward += w.hidden
	case "NaN reward":
		step.Reward = math.Sqrt(w.X)
	}
	return step
}

func TestEachFaultIsNamed(t *testing.T) {
	if err := envstest.Check(walk{shared: new(float64)}, 200); err != nil {
		t.Errorf("a sound simulator: %v", err)
	}
	for fault, want := range map[string][2]string{
		"no actions":                   {"shape", "number of actions"},
		"says continuous":              {"shape", "must be a []float32"},
		"too few observations":         {"bounds", "Observe panics"},
		"too many observations":        {"bounds", "leaves observation 2 unset"},
		"infinite observation":         {"bounds", "at step 7, observation 1 is +Inf"},
		"bad last observation":         {"bounds", "at step 29, the action"},
		"NaN reward":                   {"bounds", "Reward:NaN"},
		"too many actions":             {"masks", "leaves allowed[3] unset"},
		"dead end":                     {"masks", "at step 9, the mask allows no action"},
		"global noise in observations": {"seeding", "in Reset and Step only"},
		"global generator":             {"seeding", "from the seed"},
		"not reset":                    {"seeding", "Reset must set everything"},
		"shared":                       {"sharing", "must not share"},
		"state by value":               {"snapshots", "must be a pointer"},
		"function":                     {"snapshots", "plain data"},
		"map":                          {"snapshots", "use slices"},
		"draws as it observes":         {"snapshots", "Observe changes Noise"},
		"hidden sum":                   {"snapshots", "not exported: hidden"},
		"hidden clock":                 {"snapshots", "not exported: clock"},
		"own generator":                {"snapshots", "must hold everything"},
		"stale cache":                  {"snapshots", "a used copy"},
	} {
		err := envstest.Check(walk{fault: fault, shared: new(float64)}, 200)
		if err == nil || !strings.HasPrefix(err.Error(), want[0]+": ") || !strings.Contains(err.Error(), want[1]) {
			t.Errorf("%s: %v, want %q", fault, err, want)
		}
	}
}

// A valve has one continuous action.
type valve struct {
	step    func(action []float32) float64
	Opening float32
}

func (valve) Shape() envs.Shape                { return envs.Shape{Observations: 1, Actions: 1, Continuous: true} }
func (v valve) New() envs.ContinuousEnv        { return &v }
func (v *valve) State() any                    { return v }
func (v *valve) Reset(uint64)                  { v.Opening = 0 }
func (v *valve) Observe(o []float32, _ []bool) { o[0] = v.Opening }

func (v *valve) Step(action []float32) envs.Step {
	v.Opening = action[0]
	return envs.Step{Reward: v.step(action)}
}

func TestContinuousActionsReachTheirBounds(t *testing.T) {
	for want, step := range map[string]func([]float32) float64{
		"":              func(a []float32) float64 { return math.Acos(float64(a[0])) },
		"action [1] ":   func(a []float32) float64 { return math.Log(float64(1 - a[0])) },
		"action [-1] ":  func(a []float32) float64 { return math.Log(float64(1 + a[0])) },
		"changed by it": func(a []float32) float64 { a[0] *= 2; return 0 },
	} {
		if err := envstest.Check(valve{step: step}, 100); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}
