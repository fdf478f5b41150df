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

// firstStep plays one action of a Gymnasium environment.
func firstStep(t *testing.T, id string, action ...float32) (_ *Set, observation []float32, step envs.Step, _ error) {
	python := externaltest.Python(t)
	t.Setenv("PYTHONPATH", "testdata")
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	set, err := Open(t.Context(), Program{Gymnasium: id, Python: python, Timeout: time.Minute}, nil)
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
		"multi":    {6, []float32{5}, []float32{0, 1, 0, 0, 1}},
		"binary":   {8, []float32{6}, []float32{1, 1, 0}},
		"nested":   {6, []float32{4}, []float32{0, 1, 0, 1, 0}},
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

// The actions are those that the test above sees the environment receive.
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
		set, _, _, err := firstStep(t, "echoes:Echo-v0 kind="+kind, c.action...)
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
		"echoes:Echo-v0 kind=mixed":              "all discrete, or all floats",
		"echoes:Echo-v0 kind=discrete fail=true": "(echoes.py line 35)",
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
