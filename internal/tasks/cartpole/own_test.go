package cartpole

import (
	"testing"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/eval/usermethod/usermethodtest"
	"github.com/troupe/troupe/internal/numeric/random"
)

func TestAControllerMeetsTheSameEpisodes(t *testing.T) {
	sh := withStored(t)
	r := usermethodtest.Judge(sh, "policy eval run --controller "+usermethodtest.Script(sh,
		`while read q; do case $q in *'"step":0}') echo '{"action": 0}';; *) echo '{"action": 1}';; esac; done`))
	var sum float64
	for i := range episodes {
		step := 0
		sum += cartpole.Play(func([]float32) int { step++; return min(step-1, 1) }, uint64(random.New(1, "evaluation", i)))
	}
	if got := r.Figure(t, "yours", "return"); got != sum/episodes {
		t.Errorf("a return of %v, want %v", got, sum/episodes)
	}
	r.Says(t, "Yours loses to the linear rule: it has ")
	sh.Refuses("policy eval run --controller "+usermethodtest.Script(sh, `read q; echo '{"action": 2}'`), `"action" must be a whole number from 0 to 1, not 2`)
	sh.Refuses("policy eval run --answers run/config.yaml", "makes no sense for cartpole")
}
