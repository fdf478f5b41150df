package upf

import (
	"strings"
	"testing"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/store/runfolder"
)

const withBaselines = "../../cli/command/testdata/stored/policies/upf-with-baselines.safetensors"

func TestTheWinnerOnValidationTraffic(t *testing.T) {
	stored, err := Open(withBaselines)
	if err != nil {
		t.Fatal(err)
	}
	s := scenario{Pool: stored.Pool, training: upf.PaperTraining()} // and no test traffic
	s.Pool.MaxPods = 100
	rule := upf.Erlang{Weight: 0.05, Hysteresis: 0.1}
	for _, c := range []struct {
		about  string
		policy upf.Family // a rule stands in for it
		dial   float64
		want   string
	}{
		{about: "is the same rule", policy: rule, want: "ppo"},
		{about: "is the same rule, set to block less", policy: rule, dial: 0.2, want: "ppo"},
		{about: "wastes pods", policy: upf.Fixed{Scale: 66}, dial: 1, want: erlangB},
		{about: "misses the budget", policy: upf.HPA{}, dial: -8, want: erlangB},
	} {
		methods := []method{only("ppo", compare.Learned, c.policy, c.dial), only(erlangB, compare.Baseline, rule, 0)}
		if got := s.winner(t.Context(), s.validation().Short(), &Trained{methods: methods}); got != c.want {
			t.Errorf("the policy %s, and %s is deployed", c.about, got)
		}
	}
}

func TestADeployedBaselineActsInsideTheFeedback(t *testing.T) {
	file, err := runfolder.ReadPolicy(withBaselines)
	if err != nil {
		t.Fatal(err)
	}
	sh := commandtest.New(t)
	sh.Stdin = strings.Repeat(reading, 100) + strings.Replace(reading, "290", "4000000000", 1)
	for _, name := range []string{erlangB, kubernetes, hpa} {
		file.Deployed = name
		sh.Write("p.safetensors", string(file.Encode()))
		scale := sh.Start("policy scale p.safetensors")
		answers := scale.Output()
		if answers != sh.Start("policy scale p.safetensors --method "+file.Deployed).Output() || answers == sh.Start("policy scale p.safetensors --method ppo").Output() {
			t.Errorf("scale does not answer with %s", file.Deployed)
		}
		scale.Says("set reading 101 aside")
		sh.Start("policy export p.safetensors --force").Says("The run deploys " + file.Deployed + " instead")
	}
}
