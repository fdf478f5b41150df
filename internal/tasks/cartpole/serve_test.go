package cartpole

import (
	"fmt"
	"testing"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/serve/servetest"
)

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
