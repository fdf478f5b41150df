package cartpole

import (
	"fmt"
	"testing"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/serve/servetest"
)

func TestTheLinearRuleIsServedIfItWins(t *testing.T) {
	sh := commandtest.New(t)
	if got := sh.Start("learner cartpole --steps 64 --envs 2 --workers 1 --out run --json").Results().Deployed; got != linear {
		t.Fatalf("deployed %q", got)
	}
	c, _ := servetest.Start(sh, "run")
	steps := cartpole.Play(func(o []float32) int {
		if c.Post("/act", fmt.Sprintf(`{"observation": [%v, %v, %v, %v]}`, o[0], o[1], o[2], o[3])) == `{"action":1}`+"\n" {
			return cartpole.Right
		}
		return cartpole.Left
	}, 1)
	if steps != cartpole.MaxSteps {
		t.Errorf("the pole fell after %v steps", steps)
	}
	if got := withStored(t).Start("policy eval run --json").Results().Deployed; got != learned {
		t.Errorf("a run of format 1 deploys %q", got)
	}
}
