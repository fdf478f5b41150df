package python_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/external/externaltest"
	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/internal/tasks"
	"github.com/troupe/troupe/internal/tasks/task"
)

func TestMain(m *testing.M) { commandtest.Main(m, tasks.All...) }

// A moment is what a copy shows, the action that it is then given, and what comes of that.
type moment struct {
	Shown   []float32
	Allowed []bool
	Action  int
	envs.Step
}

// replay takes an episode's actions in a single environment, and in the second of a batch.
const replay = `import json, sys, gymnasium, troupe
name, settings, actions = sys.argv[1], dict(flag[2:].split("=") for flag in sys.argv[2:]), json.load(sys.stdin)
settings["cost_weight"] = 0
for env, act, own in (gymnasium.make(name, **settings), int, lambda x: x), (gymnasium.make_vec(name, 20, **settings), lambda a: [0, a] + [0] * 18, lambda x: x[1]):
    observation, info = env.reset(seed=7 if act is int else 6)
    moments = []
    for action in actions:
        moment = {"Shown": [*own(observation), *own(info["hints"])], "Allowed": own(info["action_mask"]) > 0, "Action": action}
        observation, reward, terminated, truncated, info = env.step(act(action))
        step = {"Reward": reward, "Terminated": terminated, "Truncated": truncated, "Cost": info["cost"], "Budget": info["budget"], "Instant": info["instant"]}
        moments.append(moment | {key: own(value) for key, value in step.items()})
    print(json.dumps(moments, default=lambda x: x.tolist()))`

// episode plays a task's simulator in this process, with random actions.
func episode(t *testing.T, name string, flags []string) (moments []moment, actions []int) {
	environment := tasks.All[slices.IndexFunc(tasks.All, func(each task.Task) bool { return each.Name == name })].Environment()
	if _, err := kong.Must(environment).Parse(flags); err != nil {
		t.Fatal(err)
	}
	if err := environment.Prepare(task.Seeds{ScenarioSeed: 1}, hclog.NewNullLogger()); err != nil {
		t.Fatal(err)
	}
	simulator, err := environment.Simulator(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	shape := simulator.Shape()
	env := simulator.New()
	env.Reset(7)
	rng := random.Source(1)
	for ended := false; !ended; {
		m := moment{Shown: make([]float32, shape.Observations), Allowed: make([]bool, shape.Actions)}
		env.Observe(m.Shown, m.Allowed)
		m.Action = int(vecenv.Random(nil, shape, m.Allowed, &rng)[0])
		m.Step = env.Step(m.Action)
		ended = m.Terminated || m.Truncated
		moments = append(moments, m)
		actions = append(actions, m.Action)
	}
	return moments, actions
}

func TestGymnasiumsTrajectoriesAreThoseOfTheSimulators(t *testing.T) {
	python := externaltest.Python(t)
	bin := t.TempDir()
	self, _ := os.Executable()
	if err := os.Symlink(self, filepath.Join(bin, "policy")); err != nil {
		t.Fatal(err)
	}
	for id, line := range map[string][]string{
		"troupe/UPF-v0":       {"upf", "--boot=10s"},
		"troupe/Migration-v0": {"migration", "--nodes=8", "--slots=100"},
		"troupe/Embedding-v0": {"embedding", "--nodes=20", "--length=100"},
	} {
		want, actions := episode(t, line[0], line[1:])
		input, _ := json.Marshal(actions)
		cmd := exec.Command(python, append([]string{"-B", "-c", replay, id}, line[1:]...)...)
		cmd.Env = append(os.Environ(), "TROUPE_BIN="+bin, commandtest.Program+"="+commandtest.ByName)
		cmd.Stdin = bytes.NewReader(input)
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(id, err)
		}
		lines := json.NewDecoder(bytes.NewReader(out))
		for _, kind := range []string{"single", "batched"} {
			var got []moment
			if err := lines.Decode(&got); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("the %s %s differs: %v", kind, id, err)
			}
		}
		t.Logf("%s: %d steps are equal", id, len(want))
	}
}
