// Package envstest checks that a simulator keeps the contract of package envs.
// One that does not would train without complaint, to weights that depend on
// which actor did what. It knows no simulator.
package envstest

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/base/panics"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// Check plays so many random steps, which should span a few episodes, and then
// plays them again in each of the ways that an actor might. It returns an error
// that says what is wrong, and begins with its kind: shape, bounds, masks,
// seeding, sharing or snapshots. A panic is such an error too.
//
//	if err := envstest.Check(&Simulator{Links: 4}, 1000); err != nil {
//		t.Fatal(err)
//	}
func Check[A envs.Action](simulator envs.SimulatorOf[A], steps int) (err error) {
	c := &checker[A]{simulator: simulator, kind: "shape", doing: "Shape", remedy: "are the settings filled in?", rng: random.New(0, "conformance")}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s panics: %v, in %s; %s", c.doing, cause, panics.Place(), c.remedy)
		}
		if err != nil && c.kind != "shape" {
			err = fmt.Errorf("%s: at step %d, %w", c.kind, c.at, err)
		} else if err != nil {
			err = fmt.Errorf("shape: %w", err)
		}
	}()
	c.shape = simulator.Shape()
	if err := validate.First(c.shape.Check(), vecenv.CheckKind[A](c.shape), validate.Between("the number of steps", steps, 4, 1<<24)); err != nil {
		return err
	}
	if err := c.write(steps); err != nil {
		return err
	}
	for _, way := range c.ways() {
		if err := c.replay(way); err != nil {
			return err
		}
	}
	return nil
}

type checker[A envs.Action] struct {
	simulator envs.SimulatorOf[A]
	shape     envs.Shape
	rng       random.Source
	script    []turn

	kind, doing string // of fault that is being looked for, and the call in hand
	remedy      string // for a panic
	at          int
}

// A turn is one step of the first play.
type turn struct {
	seed   *uint64 // if an episode starts here
	state  []byte
	before view
	action []float32
	step   envs.Step
	after  view // which the critic values if the episode is cut short
}

type view struct {
	observation []float32
	allowed     []bool
}

// write plays the script, and checks all that one play can show.
func (c *checker[A]) write(steps int) (err error) {
	c.kind = "bounds"
	c.remedy = fmt.Sprintf("the shape is %+v", c.shape)
	env := c.fresh()
	ended := true
	for c.at = range steps {
		var t turn
		if ended || c.at == steps*3/4 { // so that even a simulator without ends is reset once it is used
			t.seed = new(c.rng.Uint64())
			c.reset(env, *t.seed)
		}
		if t.state, err = c.save(env); err != nil {
			return err
		}
		if t.before, err = c.inspect(env, t.state); err != nil {
			return err
		}
		t.action = c.choose(t.before.allowed)
		given := slices.Clone(t.action)
		t.step = c.step(env, given)
		t.after = c.observeAfter(env, t.step)
		ended = t.step.Terminated || t.step.Truncated
		switch {
		case !codec.Finite([]float64{t.step.Reward, t.step.Cost, t.step.Budget}):
			return fmt.Errorf("the action %v gives a step that is not finite: %+v", t.action, t.step)
		case !codec.Finite(t.after.observation):
			return fmt.Errorf("the action %v leads to an observation that is unset or not finite: %.6g", t.action, t.after.observation)
		case !slices.Equal(given, t.action):
			return errors.New("the action that Step is given is changed by it")
		}
		c.script = append(c.script, t)
	}
	return nil
}

func (c *checker[A]) fresh() envs.EnvOf[A] {
	c.doing = "New"
	return c.simulator.New()
}

func (c *checker[A]) reset(env envs.EnvOf[A], seed uint64) {
	c.doing = "Reset"
	env.Reset(seed)
}

func (c *checker[A]) step(env envs.EnvOf[A], action []float32) envs.Step {
	c.doing = "Step"
	return env.Step(vecenv.Action[A](action))
}

// observe gives Observe memory that is filled with something else, as an actor's may be.
func (c *checker[A]) observe(env envs.EnvOf[A], filler float32, allowed bool) view {
	v := view{observation: slices.Clip(slices.Repeat([]float32{filler}, c.shape.Observations))}
	if c.shape.Masked {
		v.allowed = slices.Clip(slices.Repeat([]bool{allowed}, c.shape.MaskLength()))
	}
	c.doing = "Observe"
	env.Observe(v.observation, v.allowed)
	return v
}

var nan = float32(math.NaN())

func (c *checker[A]) observeAfter(env envs.EnvOf[A], step envs.Step) view {
	if step.Truncated && !step.Terminated {
		return c.observe(env, nan, false)
	}
	return view{}
}

// inspect checks what a copy shows in a state.
func (c *checker[A]) inspect(env envs.EnvOf[A], state []byte) (view, error) {
	v := c.observe(env, nan, false)
	again := c.observe(env, 0, true)
	if after := codec.Marshal(env.State()); !bytes.Equal(after, state) {
		if fields := changed(state, after); fields != "" {
			return v, c.fault("snapshots", "Observe changes %s: draw random numbers in Reset and Step only", fields)
		}
		return v, c.fault("snapshots", "one state is saved in two ways, as a map is: use slices")
	}
	for i, x := range v.observation {
		switch {
		case !codec.Finite(again.observation[i : i+1]):
			return v, c.fault("bounds", "observation %d is %v", i, x)
		case math.IsNaN(float64(x)):
			return v, c.fault("bounds", "Observe leaves observation %d unset", i)
		case x != again.observation[i]:
			return v, c.fault("seeding", "observation %d is %v and then %v: draw random numbers in Reset and Step only", i, x, again.observation[i])
		}
	}
	if i := firstDifference(v.allowed, again.allowed); i >= 0 {
		return v, c.fault("masks", "Observe leaves allowed[%d] unset", i)
	}
	if err := vecenv.CheckMask(c.shape, v.allowed); err != nil {
		return v, c.fault("masks", "the mask %v", err)
	}
	return v, nil
}

func (c *checker[A]) fault(kind, format string, args ...any) error {
	c.kind = kind
	return fmt.Errorf(format, args...)
}

// choose draws an action. A value that no mask covers is often at a bound, as a policy's is.
func (c *checker[A]) choose(allowed []bool) []float32 {
	action := vecenv.Random(nil, c.shape, allowed, &c.rng)
	for j, x := range action {
		part := c.shape.Part(j)
		if part.MaskLength() > 0 {
			continue
		}
		margin := (part.High - part.Low) / 6
		if float64(x) < part.Low+margin {
			action[j] = float32(part.Low)
		} else if float64(x) > part.High-margin {
			action[j] = float32(part.High)
		}
	}
	return action
}

func (c *checker[A]) save(env envs.EnvOf[A]) ([]byte, error) {
	kind := c.kind
	remedy := c.remedy
	c.kind = "snapshots"
	c.doing = "saving State"
	c.remedy = "its exported fields must be plain data"
	state := env.State()
	if v := reflect.ValueOf(state); v.Kind() != reflect.Pointer || v.IsNil() {
		return nil, fmt.Errorf("the State is a %T, and must be a pointer", state)
	}
	saved := codec.Marshal(state)
	c.kind = kind
	c.remedy = remedy
	return saved, nil
}
