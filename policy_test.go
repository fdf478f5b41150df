package troupe_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/serve/servetest"
)

// A courier is shown an address, 0 or 1, on the first of four steps, and is paid on the last
// for the door and the speed that go with it. Door 2 would pay more, and is masked.
type courier struct{}

type trip struct{ Address, Steps int }

func courierMain() {
	troupe.Main(troupe.Task[courier, []float32]{Name: "courier", Defaults: map[string]string{
		"steps": "30000", "envs": "16", "horizon": "15", "hidden": "8", "epochs": "4", "minibatch": "120", "learning-rate": "0.02",
	}})
}

func (*courier) Shape() envs.Shape {
	return envs.Shape{Observations: 1, Masked: true, Parts: envs.PartsOf(envs.Choice(3), envs.Whole(15, 1023), envs.Real(0, 1))}
}

func (*courier) New() envs.ContinuousEnv { return new(trip) }
func (t *trip) State() any               { return t }

func (t *trip) Reset(seed uint64) {
	rng := envs.Random(seed)
	*t = trip{Address: rng.IntN(2)}
}

func (t *trip) Observe(observation []float32, allowed []bool) {
	observation[0] = 0
	if t.Steps == 0 {
		observation[0] = float32(2*t.Address - 1)
	}
	copy(allowed, []bool{true, true, false})
}

func (t *trip) Step(action []float32) (step envs.Step) {
	if action[0] == 2 {
		panic("the door is masked")
	}
	t.Steps++
	step.Terminated = t.Steps == 4
	if step.Terminated && int(action[0]) == t.Address {
		step.Reward = 1 - math.Abs(float64(action[2])-float64(t.Address))/2
	}
	return step
}

func TestARecurrentPolicyOfSeveralPartsRemembersEverywhere(t *testing.T) {
	sh := shell(t, "courier")
	want := sh.Start("learner --json --recurrent --workers 1 --out run").Results()
	forgetful := sh.Start("learner --json --workers 1").Results().Figure(t, "ppo", "return")
	if got := want.Figure(t, "ppo", "return"); got < 0.95 || forgetful > 0.7 {
		t.Errorf("the return is %v with a memory, and %v without", got, forgetful)
	}

	stopped := sh.Start("learner --recurrent --workers 3 --out stopped")
	sh.AwaitRounds("stopped", 20)
	_ = stopped.Process.Signal(os.Interrupt) // which saves a checkpoint in the midst of episodes
	_ = stopped.Wait()
	if sh.Start("learner resume stopped --json --workers 2").Results().Weights != want.Weights {
		t.Error("other actors and a resume gave other weights")
	}
	const dppo = "learner --json --recurrent --dppo --steps 2000 --shards 3 --workers "
	if sh.Start(dppo+"1").Results().Weights != sh.Start(dppo+"3").Results().Weights {
		t.Error("DPPO's weights depend on the actors")
	}

	policy, err := troupe.Load[[]float32](sh.Path("run"))
	if err != nil || policy.Shape() != new(courier).Shape() {
		t.Fatal(err)
	}
	allowed := []bool{true, true, false}
	if _, err := policy.Act([]float32{1}, allowed); err == nil || !strings.Contains(err.Error(), "NewEpisode") {
		t.Errorf("without a memory: %v", err)
	}
	server, _ := servetest.Start(sh, "run")
	for address := range 2 {
		episode := policy.NewEpisode()
		var served struct{ Action, Memory []float32 }
		memory := []byte("[]")
		for _, x := range []float32{float32(2*address - 1), 0, 0, 0} {
			action, err := episode.Act([]float32{x}, allowed)
			text := server.Post("/act", fmt.Sprintf(`{"observation": [%v], "allowed": [true, true, false], "memory": %s}`, x, memory))
			if err != nil || json.Unmarshal([]byte(text), &served) != nil || !slices.Equal(served.Action, action) || !slices.Equal(served.Memory, episode.Memory) {
				t.Fatalf("Act gives %v (%v), and the server %s", action, err, text)
			}
			memory, _ = json.Marshal(served.Memory)
		}
		if served.Action[0] != float32(address) {
			t.Errorf("for address %d the last action is %v", address, served.Action)
		}
	}
	server.ExamplesHold()
	const start = `{"observation": [1], "allowed": [true, true, false]`
	server.Refuses("/act", start+`}`, "memory", "send []")
	server.Refuses("/act", start+`, "memory": [0]}`, "memory", "8 numbers")
	server.Refuses("/act", start+`, "memory": [0, 0, 0, 0, 0, 0, 0, 1e30]}`, "memory", "outside ±1")
	server.Refuses("/act", `{"observation": [1], "allowed": [false, false, false], "memory": []}`, "allowed", "no value for part 0")

	answering := func(action string) string {
		sh.Script("steady", `while read -r line; do echo '{"action": `+action+`}'; done`)
		return "policy eval run --json --controller ./steady"
	}
	if got := sh.Start(answering("[1, 15, 1]")).Results().Figure(t, "yours", "return"); got < 0.3 || got > 0.7 {
		t.Errorf("one door for every address earns %v", got)
	}
	sh.Refuses(answering("[2, 15, 1]"), "for part 0 of the action, is not allowed")
	sh.Refuses(answering("[1, 15.5, 1]"), "is not a whole number")
	sh.Refuses(answering("[1, 14, 1]"), "is not from 15 to 1023")
}
