package cartpole

import (
	"encoding/json"
	"math"
	"os/exec"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/sim/external/externaltest"
)

// Gymnasium plays 60 episodes: at random, so that the pole falls; balancing with a
// drift, so that the cart leaves the track; and balancing, to the time limit.
const gymnasiumEpisodes = `
import json, random, gymnasium
env, episodes, coin = gymnasium.make("CartPole-v1"), [], random.Random(1)
for seed in range(60):
    o, _ = env.reset(seed=seed)
    steps, ended = [], False
    episodes.append({"Start": [float(x) for x in env.unwrapped.state], "Steps": steps})
    while not ended:
        lean = 3 * o[2] + o[3]
        action = [coin.randrange(2), int(lean > 0.15), int(lean + 0.1 * o[0] + 0.3 * o[1] > 0)][seed % 3]
        before = [float(x) for x in env.unwrapped.state]
        o, reward, terminated, truncated, _ = env.step(action)
        steps.append({"Action": action, "Before": before, "After": [float(x) for x in env.unwrapped.state], "Observation": o.tolist(),
                      "Reward": reward, "Terminated": terminated, "Truncated": truncated})
        ended = terminated or truncated
print(json.dumps(episodes))
`

// The pole is unstable, so a difference in the last bit of a sine grows tenfold in
// 30 steps. Each step therefore starts from Gymnasium's state, and a second cart
// runs on its own for as long as that growth allows.
func TestEveryStepIsGymnasiums(t *testing.T) {
	python := externaltest.Python(t)
	var episodes []struct {
		Start [4]float64
		Steps []struct {
			envs.Step
			Action        int
			Before, After [4]float64
			Observation   [4]float32
		}
	}
	text, err := exec.CommandContext(t.Context(), python, "-c", gymnasiumEpisodes).Output()
	if err != nil || json.Unmarshal(text, &episodes) != nil {
		t.Fatalf("%v: %.200s", err, text)
	}
	at := func(s [4]float64, steps int) cart { return cart{s[0], s[1], s[2], s[3], steps} }
	distance := func(c cart, s [4]float64) float64 {
		return max(math.Abs(c.X-s[0]), math.Abs(c.Speed-s[1]), math.Abs(c.Angle-s[2]), math.Abs(c.Spin-s[3]))
	}
	var steps, fell, left, lasted int
	var worst, drift float64
	for e, episode := range episodes {
		free := at(episode.Start, 0)
		for i, want := range episode.Steps {
			c := at(want.Before, i)
			observation := [4]float32{}
			step := c.Step(want.Action)
			c.Observe(observation[:], nil)
			free.Step(want.Action)
			if i < 150 {
				drift = max(drift, distance(free, want.After))
			}
			worst = max(worst, distance(c, want.After))
			steps++
			if step != want.Step || observation != want.Observation || !(worst <= 1e-14) || !(drift <= 1e-7) {
				t.Fatalf("episode %d, step %d: %+v and %+v, or on its own %+v, want %+v", e, i, c, step, free, want)
			}
			switch {
			case step.Truncated:
				lasted++
			case step.Terminated && math.Abs(c.X) > trackM:
				left++
			case step.Terminated:
				fell++
			}
		}
	}
	t.Logf("%d steps within %.2g, and a drift of %.2g; %d fell, %d left the track, %d lasted", steps, worst, drift, fell, left, lasted)
	if min(fell, left, lasted) == 0 {
		t.Error("some way of ending was not compared")
	}
}
