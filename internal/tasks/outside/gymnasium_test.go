//go:build unix

package outside_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/serve/servetest"
	"github.com/troupe/troupe/internal/sim/external/externaltest"
)

// They train for two fifths of the default steps.
func TestGymnasiumsOwnEnvironmentsAreSolved(t *testing.T) {
	for id, want := range map[string]float64{"CartPole-v1": 475, "CartPole-v1 --vector": 475, "Acrobot-v1": -100, "Pendulum-v1": -250} {
		r := commandtest.New(t).Start("learner outside --json --steps 200000 --workers 1 --python " + externaltest.Python(t) + " --gymnasium " + id).Results()
		got := r.Figure(t, "ppo", "return")
		t.Logf("%s: %.1f", id, got)
		if got < want {
			t.Errorf("%s has a return of %v, want %v", id, got, want)
		}
	}
}

func TestGymnasiumRunsKeepTheirBitsThroughAPrintedAdapter(t *testing.T) {
	sh := commandtest.New(t)
	want := sh.Start(short + "--workers 1 --gymnasium Pendulum-v1 --out run --python " + externaltest.Python(t)).Results()
	sh.Write("troupe_gymnasium.py", sh.Start("policy adapter").Output())
	printed := script(sh, "printed", externaltest.Python(t)+" troupe_gymnasium.py Pendulum-v1")
	if sh.Start(short+"--workers 3"+printed).Results().Weights != want.Weights {
		t.Error("three actors gave other weights")
	}

	// A controller is asked in the simulator's units, where a torque of 1 is not the bound.
	returns := map[string]float64{}
	for _, torque := range []string{"1", "2", "9"} {
		script(sh, "steady", `while read -r line; do echo '{"action": [`+torque+`]}'; done`)
		returns[torque] = sh.Start("policy eval run --json --controller ./steady"+printed).Results().Figure(t, "yours", "return")
	}
	if returns["1"] == returns["2"] || returns["2"] != returns["9"] {
		t.Errorf("steady torques earn %v", returns)
	}
}

func TestGymnasiumActionsAreServedAndAnsweredAsStepTakesThem(t *testing.T) {
	sh := commandtest.New(t)
	sh.Write("lock.py", `import gymnasium
from gymnasium.spaces import Dict, Discrete, MultiDiscrete
class Lock(gymnasium.Env):
    observation_space, action_space = Discrete(2, start=5), Dict(dial=Discrete(3, start=1), pins=MultiDiscrete([2, 3]))
    def reset(self, seed=None, options=None): return 5, {}
    def step(self, a): return 5, int(a["dial"] == 3) + int(a["pins"][0] == 0) + int(a["pins"][1] == 1), True, False, {}
gymnasium.register("Lock-v0", Lock, disable_env_checker=True)`)
	const best = `{"action":{"dial":3,"pins":[0,1]}}`
	lock := " --gymnasium lock:Lock-v0 --python " + externaltest.Python(t)
	sh.Start(short + "--workers 1 --learning-rate 0.01 --out run" + lock).Results()

	server, _ := servetest.Start(sh, "run")
	for body, want := range map[string]string{`{"observation": [1, 0]}`: best, `{"observation": [5]}`: "one-hot from 5"} {
		if _, got := server.Do(http.MethodPost, "/act", body); !strings.Contains(got, want) {
			t.Errorf("%s got %s, want %s", body, got, want)
		}
	}
	policy, err := troupe.Load[[]float32](sh.Path("run"))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := policy.Act([]float32{1, 0}, nil); !slices.Equal(got, []float32{3, 0, 1}) {
		t.Error(got, err)
	}

	answering := func(answer string) string {
		script(sh, "steady", `while read -r line; do echo '`+answer+`'; done`)
		return "policy eval run --json --controller ./steady" + lock
	}
	if got := sh.Start(answering(best)).Results().Figure(t, "yours", "return"); got != 3 {
		t.Errorf("the best action earns %v", got)
	}
	sh.Refuses(answering(`{"action":13}`), `in the form {"dial":0,"pins":[0,0]}`)
	sh.Refuses(answering(`{"action":{"dial":0,"pins":[0,1]}}`), "from 1 to 3")
}

func TestGymnasiumIsNotNeededByTheExample(t *testing.T) {
	sh := commandtest.New(t)
	example, _ := filepath.Abs("../../../examples/simulator/sender.py")
	sender := script(sh, "sender", strings.Join([]string{externaltest.Python(t), "-S", example}, " ")) // -S hides every installed package
	r := sh.Start("learner outside --json --steps 100000 --workers 2" + sender).Results()
	if got := r.Figure(t, "ppo", "return"); got < 40 {
		t.Errorf("the return is %v, of at most 100", got)
	}
}

// The host that pays most is masked for both parts of an action, so no episode can return over 20.
func TestGymnasiumMasksOfSeveralPartsAreKept(t *testing.T) {
	sh := commandtest.New(t).Copy("cases", "testdata")
	sh.Write("masked.py", sh.Read("cases/masked.py"))
	masked := " --gymnasium masked:Masked-v0 --python " + externaltest.Python(t)
	trained := sh.Start(short + "--workers 2 --learning-rate 0.01 --out run" + masked)
	results := trained.Results()
	if got, random := results.Figure(t, "ppo", "return"), results.Figure(t, "random", "return"); got != 20 || random > 12 {
		t.Errorf("the policy returns %v, and random actions %v", got, random)
	}
	if !strings.Contains(trained.Log(), "an action mask is on") {
		t.Errorf("the log is %s", trained.Log())
	}

	server, _ := servetest.Start(sh, "run")
	if got := server.Post("/act", `{"observation": [0], "allowed": [true,false,false, false,true,false]}`); got != `{"action":[0,1]}`+"\n" {
		t.Errorf("it answers %s", got)
	}
	server.Refuses("/act", `{"observation": [0]}`, "allowed", "6")

	sh.Start(short + "--workers 2 --learning-rate 0.01 --joint-actions --out joint" + masked).Results()
	server, _ = servetest.Start(sh, "joint")
	for _, allowed := range []string{"true,false,false, false,true,false", "false,true,false, false,false,false, false,false,false"} {
		if got := server.Post("/act", `{"observation": [0], "allowed": [`+allowed+`]}`); got != `{"action":[0,1]}`+"\n" {
			t.Errorf("%s got %s", allowed, got)
		}
	}
	server.Refuses("/act", `{"observation": [0]}`, "allowed", "9 values, one for each action, or 6")
	script(sh, "greedy", `while read -r line; do echo '{"action": [2, 0]}'; done`)
	sh.Refuses("policy eval run --controller ./greedy"+masked, "is not allowed")
}
