package external

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/sim/external/externaltest"
)

// joint, before an ID, asks for one action for each combination.
const joint = "joint "

// firstStep plays one action of a Gymnasium environment.
func firstStep(t *testing.T, id string, action ...float32) (_ *Set, observation []float32, step envs.Step, _ error) {
	python := externaltest.Python(t)
	t.Setenv("PYTHONPATH", "testdata")
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	id, isJoint := strings.CutPrefix(id, joint)
	set, err := Open(t.Context(), Program{Joint: isJoint, Gymnasium: id, Python: python, Timeout: time.Minute}, nil)
	if err != nil {
		return nil, nil, step, err
	}
	t.Cleanup(func() { _ = set.Close() })
	if err := set.Rehearse(); err != nil {
		return nil, nil, step, err
	}
	if err := set.Reset([]int{5}, []uint64{2}); err != nil {
		return nil, nil, step, err
	}
	steps, err := set.Step([]int{5}, action)
	if err != nil {
		return nil, nil, step, err
	}
	return set, set.copies[5].observation, steps[0], nil
}

func TestTheAdapterTakesEachKindOfSpace(t *testing.T) {
	for kind, c := range map[string]struct {
		actions      int
		action, want []float32 // a discrete observation is one-hot
	}{
		"discrete": {3, []float32{0}, []float32{1, 0, 0}},
		"multi":    {0, []float32{2, 12}, []float32{0, 1, 0, 0, 1}},
		"binary":   {0, []float32{1, 1, 0}, []float32{1, 1, 0}},
		"nested":   {0, []float32{1, 1}, []float32{0, 1, 0, 1, 0}},
		"mixed":    {0, []float32{1, 0.25}, []float32{0, 1, 0.25}},
		"whole":    {0, []float32{15, 1023}, []float32{15, 1023}},
		"box":      {2, []float32{1, -0.5}, []float32{0.1, -1}},
		"boxes":    {2, []float32{-1, 0.5}, []float32{0, 3.5}},
	} {
		set, got, step, err := firstStep(t, "echoes:Echo-v0 reward=1.5 kind="+kind, c.action...)
		if err != nil {
			t.Errorf("%s: %v", kind, err)
		} else if set.Actions != c.actions || !slices.Equal(got, c.want) || step != (envs.Step{Reward: 1.5, Cost: 2, Budget: 3, Truncated: true}) {
			t.Errorf("%v shows %v, and gives %+v", set.Description, got, step)
		}
	}
}

func TestTheAdapterDescribesParts(t *testing.T) {
	for kind, c := range map[string]struct {
		want envs.Parts
		form string
	}{
		"multi":  {want: envs.PartsOf(envs.Part{Kind: envs.KindChoice, Low: 1, High: 2}, envs.Part{Kind: envs.KindChoice, Low: 10, High: 12}), form: "null"},
		"nested": {want: envs.PartsOf(envs.Choice(2), envs.Choice(3)), form: `{"a":0,"b":[1]}`},
		"mixed":  {want: envs.PartsOf(envs.Choice(2), envs.Real(0, 1)), form: "[0,[1]]"},
		"whole":  {want: envs.PartsOf(envs.Whole(15, 1023), envs.Whole(15, 1023)), form: "null"},
	} {
		shape := envs.Shape{Parts: c.want}
		set, _, _, err := firstStep(t, "echoes:Echo-v0 kind="+kind, float32(shape.Part(0).Low), float32(shape.Part(1).Low))
		if err != nil {
			t.Fatal(kind, err)
		}
		if form, _ := json.Marshal(set.Form); set.Parts != c.want || string(form) != c.form {
			t.Errorf("%s has the parts %v in the form %s", kind, set.Parts, form)
		}
	}
}

func TestTheAdapterSaysHowActionsAndObservationsAreWritten(t *testing.T) {
	for kind, c := range map[string]struct {
		action       []float32
		want, layout string
	}{
		"discrete": {[]float32{0}, `-1`, "[0:3] is observation, one-hot from -1."},
		"multi":    {[]float32{5}, `[2,12]`, "sizes [2, 3] from [1, 10]."},
		"binary":   {[]float32{6}, `[1,1,0]`, ""},
		"nested":   {[]float32{4}, `{"a":1,"b":[1]}`, "[2:5] is observation['b'][0], one-hot from 0."},
		"box":      {[]float32{1, -0.5}, `[[0.1,-1]]`, "[0:2] is observation, row by row."},
		"boxes":    {[]float32{-1, 0.5}, `[0,[3.5]]`, "[1:2] is observation[1], as it is."},
	} {
		set, _, _, err := firstStep(t, joint+"echoes:Echo-v0 kind="+kind, c.action...)
		if err != nil {
			t.Fatal(kind, err)
		}
		got, _ := json.Marshal(set.Form.Fill(func(j int) any {
			if set.Continuous {
				return set.Scale(c.action)[j]
			}
			return set.Spell(int(c.action[0]))[j]
		}))
		if string(got) != c.want || !strings.HasSuffix(set.Layout, c.layout) || (set.Layout == "") != (c.layout == "") {
			t.Errorf("%s: the action is %s, and the layout %q", kind, got, set.Layout)
		}
	}
}

func TestTheAdapterPassesOnMasks(t *testing.T) {
	set, _, _, err := firstStep(t, "Taxi-v3", 0)
	if err != nil {
		t.Fatal(err)
	}
	if allowed := set.copies[5].allowed; set.Observations != 500 || len(allowed) != 6 || allowed[5] {
		t.Errorf("%v, with no passenger to drop, allows %v", set.Description, allowed)
	}
}

func TestTheAdapterSaysWhatIsWrong(t *testing.T) {
	for id, want := range map[string]string{
		"CartPol-v1":                             "Did you mean: `CartPole`",
		"CartPole-v1 fast":                       "KEY=VALUE",
		"echoes:Echo-v0 kind=unbounded":          "finite bounds",
		"echoes:Echo-v0 kind=discrete fail=true": "(echoes.py line 36)",
		"echoes:Echo-v0 kind=binary reward=nan":  `sent NaN in "rewards"`,
	} {
		if _, _, _, err := firstStep(t, id, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", id, err, want)
		}
	}
}

func TestTheAdapterRunsNothingFromTheWorkingFolderUnlessItIsNamed(t *testing.T) {
	echoes, err := os.ReadFile("testdata/echoes.py")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	for name, text := range map[string][]byte{"echoes.py": echoes, "msvcrt.py": []byte("raise SystemExit('it ran')")} { // which subprocess tries
		if err := os.WriteFile(name, text, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, id := range []string{"CartPole-v1", "echoes:Echo-v0 kind=discrete"} {
		if _, _, _, err := firstStep(t, id, 0); err != nil {
			t.Errorf("%s: %v", id, err)
		}
	}
}
