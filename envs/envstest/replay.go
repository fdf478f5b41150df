package envstest

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
)

// A way is one of playing the script again, which must change nothing.
type way[A envs.Action] struct {
	kind, how, remedy string
	// before, if set, returns the copy that takes a turn, given the one that took the last.
	before func(env envs.EnvOf[A], t *turn) envs.EnvOf[A]
	exact  bool                 // whether the state must be the same too
	into   func() envs.EnvOf[A] // if set, the copy that each turn's snapshot is loaded into
}

// ways are ordered so that each adds one cause of a difference to those before.
func (c *checker[A]) ways() []way[A] {
	var other envs.EnvOf[A]
	stir := func() envs.EnvOf[A] { // leaves the other copy in the midst of some other episode
		if other == nil {
			other = c.fresh()
		}
		c.reset(other, c.rng.Uint64())
		for range 2 {
			if step := c.step(other, c.choose(c.observe(other, 0, true).allowed)); step.Terminated || step.Truncated {
				break
			}
		}
		return other
	}
	return []way[A]{
		{kind: "seeding", how: "a second copy with the same seeds and actions", exact: true,
			remedy: "draw every random number from the seed that Reset is given, and do not read the clock or range over a map"},
		{kind: "seeding", how: "a new copy in place of a used one", remedy: "Reset must set everything that an episode changes",
			before: func(env envs.EnvOf[A], t *turn) envs.EnvOf[A] {
				if t.seed != nil {
					env = c.fresh()
				}
				return env
			}},
		{kind: "sharing", how: "a copy that takes turns with another", remedy: "copies must not share anything that changes",
			before: func(env envs.EnvOf[A], _ *turn) envs.EnvOf[A] { stir(); return env }},
		{kind: "snapshots", how: "a new copy that is given the snapshot", into: c.fresh,
			remedy: "the exported fields of State must hold everything that Reset and Step change"},
		{kind: "snapshots", how: "a used copy that is given the snapshot", into: stir,
			remedy: "nothing but the exported fields of State may outlast a step"},
	}
}

func (c *checker[A]) replay(w way[A]) error {
	c.kind = w.kind
	c.remedy = w.remedy
	env := c.fresh()
	for c.at = range c.script {
		t := &c.script[c.at]
		if w.before != nil {
			env = w.before(env, t)
		}
		if t.seed != nil {
			c.reset(env, *t.seed)
		}
		player := env
		if w.into != nil {
			player = w.into()
			c.doing = "loading State"
			if err := codec.Unmarshal(t.state, player.State()); err != nil {
				return fmt.Errorf("the State cannot be loaded again: %w", err)
			}
			c.step(env, slices.Clone(t.action))
		}
		if difference := c.compare(player, t, w.exact); difference != "" {
			return fmt.Errorf("%s %s: %s%s", w.how, difference, w.remedy, unsaved(env.State(), player.State()))
		}
	}
	return nil
}

// compare takes a turn, and says how it differs from the first time.
func (c *checker[A]) compare(env envs.EnvOf[A], t *turn, exact bool) string {
	if exact {
		if state := codec.Marshal(env.State()); !bytes.Equal(state, t.state) {
			return "differs in " + cmp.Or(changed(t.state, state), "the order of its state")
		}
	}
	if difference := c.observe(env, nan, false).from(t.before); difference != "" {
		return difference
	}
	step := c.step(env, slices.Clone(t.action))
	if step != t.step {
		return fmt.Sprintf("gives %+v, not %+v", step, t.step)
	}
	if difference := c.observeAfter(env, step).from(t.after); difference != "" {
		return difference
	}
	if next := c.at + 1; next < len(c.script) && c.script[next].seed == nil {
		return c.observe(env, nan, false).from(c.script[next].before)
	}
	return ""
}

func (v view) from(want view) string {
	if i := firstDifference(v.observation, want.observation); i >= 0 {
		return fmt.Sprintf("shows %v as observation %d, not %v", v.observation[i], i, want.observation[i])
	}
	if i := firstDifference(v.allowed, want.allowed); i >= 0 {
		return fmt.Sprintf("has allowed[%d] %v", i, v.allowed[i])
	}
	return ""
}

func firstDifference[T comparable](a, b []T) int {
	for i := range a {
		if a[i] != b[i] {
			return i
		}
	}
	return -1
}

// changed names the fields in which two saved states differ.
func changed(before, after []byte) string {
	var a, b map[string]any
	if codec.Unmarshal(before, &a) != nil || codec.Unmarshal(after, &b) != nil {
		return ""
	}
	maps.DeleteFunc(a, func(name string, value any) bool { return reflect.DeepEqual(value, b[name]) })
	return strings.Join(slices.Sorted(maps.Keys(a)), ", ")
}

// unsaved names the unexported fields in which two states differ.
func unsaved(original, loaded any) string {
	var names []string
	var walk func(path string, a, b reflect.Value)
	walk = func(path string, a, b reflect.Value) {
		a = reflect.Indirect(a)
		b = reflect.Indirect(b)
		if a.Kind() != reflect.Struct || b.Kind() != reflect.Struct {
			return
		}
		for i := range a.NumField() {
			if field := a.Type().Field(i); field.IsExported() || field.Anonymous {
				walk(path+field.Name+".", a.Field(i), b.Field(i))
			} else if fmt.Sprint(a.Field(i)) != fmt.Sprint(b.Field(i)) {
				names = append(names, path+field.Name)
			}
		}
	}
	walk("", reflect.ValueOf(original), reflect.ValueOf(loaded))
	if names == nil {
		return ""
	}
	return ", and these are not exported: " + strings.Join(names, ", ")
}
