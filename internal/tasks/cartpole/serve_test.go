package cartpole

import (
	"fmt"
	"testing"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/command/commandtest"
	"github.com/troupe/troupe/internal/random"
	"github.com/troupe/troupe/internal/rival/rivaltest"
	"github.com/troupe/troupe/internal/serve/servetest"
)

func TestMain(m *testing.M) { commandtest.Main(m, Task) }

func withStored(t *testing.T) *commandtest.Shell {
	return commandtest.New(t).Copy("run", "../../command/testdata/format1/cartpole")
}

func TestTheServedPolicyEarnsTheTablesReturn(t *testing.T) {
	sh := withStored(t)
	c, _ := servetest.Start(sh, "run")
	c.ExamplesHold()
	c.Refuses("/act", `{"observation": [1, 2, 3]}`, "observation", "must have 4 numbers, not 3")
	var sum float64
	for i := range episodes {
		sum += cartpole.Play(func(o []float32) int {
			if c.Post("/act", fmt.Sprintf(`{"observation": [%v, %v, %v, %v]}`, o[0], o[1], o[2], o[3])) == `{"action":1}`+"\n" {
				return cartpole.Right
			}
			return cartpole.Left
		}, uint64(random.New(1, "evaluation", i)))
	}
	if want := sh.Start("policy eval run --json").Results().Figure(t, "ppo", "return"); sum/episodes != want {
		t.Errorf("a return of %v, and the table has %v", sum/episodes, want)
	}
}

func TestAControllerMeetsTheSameEpisodes(t *testing.T) {
	sh := withStored(t)
	r := rivaltest.Judge(sh, "policy eval run --controller "+rivaltest.Script(sh,
		`while read q; do case $q in *'"step":0}') echo '{"action": 0}';; *) echo '{"action": 1}';; esac; done`))
	var sum float64
	for i := range episodes {
		step := 0
		sum += cartpole.Play(func([]float32) int { step++; return min(step-1, 1) }, uint64(random.New(1, "evaluation", i)))
	}
	if got := r.Figure(t, "yours", "return"); got != sum/episodes {
		t.Errorf("a return of %v, want %v", got, sum/episodes)
	}
	r.Says(t, "Yours loses to linear: its return is ")
	sh.Refuses("policy eval run --controller "+rivaltest.Script(sh, `read q; echo '{"action": 2}'`), `"action" must be a whole number from 0 to 1, not 2`)
	sh.Refuses("policy eval run --answers run/config.yaml", "makes no sense for cartpole")
}
