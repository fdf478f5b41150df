//go:build unix

package outside_test

import (
	"os"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/sim/external/externaltest"
)

// An episode of Wait ends at random, and then pays 7. A batch of it keeps no seed if it is "loose",
// and ends its process once if there is a file "mortal".
const waitModule = `import os, gymnasium, numpy as np
from gymnasium.spaces import Dict, Discrete, Box
class Wait(gymnasium.Env):
    observation_space, action_space = Dict(late=Discrete(2)), Dict(dial=Discrete(3, start=1), share=Box(2, 3, (1,)))
    def __init__(self, habit=""): self.habit = habit
    def reset(self, seed=None, options=None): return {"late": 0}, {}
    def step(self, action): return {"late": 1}, 7, True, False, {"metrics": {"p_ci95" if self.habit == "misnamed" else "return": 5}}
class Waits(gymnasium.vector.VectorEnv):
    single_observation_space, single_action_space = Wait.observation_space, Wait.action_space
    def __init__(self, num_envs, habit=""):
        self.num_envs, self.habit = num_envs, habit
        self.metadata = {"autoreset_mode": "SameStep" if habit == "eager" else "NextStep"}
        self.observation_space = gymnasium.vector.utils.batch_space(Wait.observation_space, num_envs)
    def reset(self, seed=None, options=None):
        self.rng, self.ended, self.age = np.random.default_rng(None if self.habit == "loose" else seed), np.zeros(self.num_envs, bool), 0
        return {"late": self.ended * 0}, {"action_mask": []} if self.habit == "masked" else {}
    def step(self, action):
        self.age += 1
        assert self.age <= 1024 and action["dial"].min() >= 1 and action["share"].shape == (self.num_envs, 1)
        if self.age == 900 and os.path.exists("mortal"):
            os.remove("mortal")
            os._exit(1)
        self.ended = ~self.ended & (self.rng.random(self.num_envs) < action["dial"] / 100)
        return {"late": self.ended * 1}, 7 * self.ended, self.ended, self.ended & False, {}
gymnasium.register("Wait-v0", Wait, vector_entry_point=Waits, disable_env_checker=True)`

func TestGymnasiumBatchesGiveOneSetOfWeights(t *testing.T) {
	sh := commandtest.New(t)
	sh.Write("wait.py", waitModule)
	train := short + "--vector --steps 12288 --shards 2 --epochs 1 --gymnasium wait:Wait-v0 --python " + externaltest.Python(t)
	want := sh.Start(train + " --workers 1 --out run").Results()
	if got := want.Figure(t, "ppo", "own_return"); got != 5 {
		t.Errorf("the metric called return is %v", got)
	}
	log := sh.Read("run/metrics.jsonl")
	if all := strings.Count(log, `"return":`); all < 20 || strings.Count(log, `"return":7,`)+strings.Count(log, `"return":7}`) != all {
		t.Errorf("every episode earns 7, but the log has\n%s", log)
	}

	sh.Write("mortal", "")
	if sh.Start(train+" --workers 2").Results().Weights != want.Weights {
		t.Error("two actors and a crash gave other weights")
	}
	if _, err := os.Stat(sh.Path("mortal")); err == nil {
		t.Error("there was no crash")
	}
}

func TestGymnasiumFaultsOfBatchesAndMetricsAreNamedBeforeARun(t *testing.T) {
	sh := commandtest.New(t)
	sh.Write("wait.py", waitModule)
	sh.Write("troupe_gymnasium.py", sh.Start("policy adapter").Output())
	for environment, want := range map[string]string{
		"wait:Wait-v0 habit=loose":    "does not repeat itself",
		"wait:Wait-v0 habit=eager":    "NextStep, not SameStep",
		"wait:Wait-v0 habit=masked":   "cannot keep info['action_mask']",
		"wait:Wait-v0 habit=misnamed": `"p_ci95"`,
		"Taxi-v3":                     "own batched form",
	} {
		program := script(sh, "adapter", externaltest.Python(t)+" troupe_gymnasium.py "+environment)
		sh.Refuses(short+"--vector --horizon 256 --steps 1000000000"+program, want)
	}
}
