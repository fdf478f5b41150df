package upf

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

// withWave returns a shell with two hours of a rate that swings, and of the
// replicas that ran, and the flags that train on those.
func withWave(t *testing.T) (*commandtest.Shell, string) {
	sh := commandtest.New(t)
	trace := "time,rate,replicas\n"
	for minute := range 120 {
		trace += fmt.Sprintf("%d,%.0f,%d\n", 1_700_000_040+60*minute, 60+40*math.Sin(float64(minute)/6), 14+2*(minute%2))
	}
	sh.Write("wave.csv", trace)
	return sh, "learner --json --trace wave.csv --trace-kind rate --replicas replicas --max-pods 20 --boot 1s --no-baselines "
}

func TestThePapersAgentsLearnReproducibly(t *testing.T) {
	sh, learner := withWave(t)
	for agent, steps := range map[string]string{"paper": " --steps 60000 --learning-rate 0.0003", "dqn": " --steps 150000"} {
		r := sh.Start(learner + "--out " + agent + " --preset " + agent + steps).Results()
		if r.Figure(t, agent, "pods") > 15 || r.Figure(t, agent, "blocking") > 0.04 || math.Abs(r.Figure(t, "recorded", "pods")-15) > 0.1 {
			t.Errorf("%s", r.Results)
		}
		short := learner + "--steps 5000 --preset " + agent
		if a, b := sh.Start(short+" --workers 1").Results(), sh.Start(short+" --workers 3").Results(); a.Weights != b.Weights || fmt.Sprint(a.Results) != fmt.Sprint(b.Results) {
			t.Errorf("%s depends on the workers", agent)
		}
	}

	for _, model := range []string{"svm", "logistic"} {
		var d struct{ Accuracy float64 }
		printed := sh.Start("policy distil paper --json --states 20000 --model " + model + " --samples " + model + ".csv").Output()
		if json.Unmarshal([]byte(printed), &d) != nil || d.Accuracy < 0.75 || strings.Count(sh.Read(model+".csv"), ",true\n") < 3900 {
			t.Errorf("%s: %s", model, printed)
		}
		if r := sh.Start("policy eval --json paper-" + model).Results(); r.Figure(t, model, "pods") > 15 || r.Figure(t, model, "blocking") > 0.02 {
			t.Errorf("%s", r.Results)
		}
	}
	for _, run := range []string{"paper", "dqn", "paper-svm"} { // the first goes on learning as it acts
		servesAsItScales(t, sh, run)
	}
	own := sh.Start(learner + "--preset paper --steps 100 --relu=false --average-reward 0 --out own").Results()
	if sh.Start("learner --config own/config.yaml --json").Results().Weights != own.Weights {
		t.Error("the config lost what was turned off in the preset")
	}
	sh.Refuses("policy distil paper", "already holds a run")
	sh.Refuses("learner resume paper-svm", "no training to continue")
	sh.Refuses(learner+"--peak 50", "cannot go with --peak")
}
