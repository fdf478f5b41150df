package upf

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

func TestMain(m *testing.M) { commandtest.Main(m, Task) }

const reading = `{"serving": 40, "booting": 0, "sessions": 290, "arrivals": 300, "blocked": 2}` + "\n"

func TestFromATraceToReplicas(t *testing.T) {
	sh := commandtest.New(t)
	trace := "time,requests\n"
	for minute := range 120 {
		trace += fmt.Sprintf("%d,%.0f\n", 1_700_000_040+60*minute, 60*(260+240*math.Sin(float64(minute)/6)))
	}
	sh.Stdin = trace
	trained := sh.Start("learner --trace - --trace-kind count --steps 1000000 --envs 64 --hidden 32 --out run --json").Results()
	if pods, fixed := trained.Figure(t, "ppo", "pods"), trained.Figure(t, "fixed", "pods"); pods > 0.8*fixed || trained.Figure(t, "ppo", "blocking") > 0.015 {
		t.Errorf("the policy has not learnt: %s", trained.Results[0])
	}

	t.Run("the run folder is all that eval needs", func(t *testing.T) {
		sh := &commandtest.Shell{T: t, Dir: sh.Dir}
		if again := sh.Start("policy eval run --json").Results(); fmt.Sprint(again.Results) != fmt.Sprint(trained.Results) {
			t.Errorf("eval gave %s", again.Results)
		}
		sh.Write("other.csv", trace)
		sh.Refuses("policy eval run --trace other.csv", "never guessed")
	})

	t.Run("the referee agrees", func(t *testing.T) {
		sh := &commandtest.Shell{T: t, Dir: sh.Dir}
		self, _ := os.Executable()
		referee := exec.Command("go", "run", "../../../bench/referee/upf.go", self, "scale", sh.Path("run/policy.safetensors"), "--method", "hpa")
		referee.Env = append(os.Environ(), commandtest.Program+"=policy")
		var want struct{ Pods, Booting, Blocking float64 }
		if text, err := referee.CombinedOutput(); err != nil || json.Unmarshal(text, &want) != nil {
			t.Fatalf("%v: %s", err, text)
		}
		trained, _ := Open(sh.Path("run"))
		day := upf.Trial{Settings: &trained.Pool, Traffic: upf.PaperEvaluation(), Plays: 2, Seconds: 86400}
		got := upf.Total(day.Play(t.Context(), func() upf.Controller {
			hpa, _ := trained.Controller("hpa")
			return hpa
		}))
		if !(math.Abs(got.Pods()-want.Pods) <= 0.15) || !(math.Abs(got.Booting()-want.Booting) <= 0.1) || !(math.Abs(got.Blocking()/want.Blocking-1) <= 0.07) {
			t.Errorf("%v pods, %v booting and blocking %v, but the referee has %+v", got.Pods(), got.Booting(), got.Blocking(), want)
		}
	})

	t.Run("scale", func(t *testing.T) {
		sh := &commandtest.Shell{T: t, Dir: sh.Dir, Stdin: "\ufeff" + reading + "\r\n" + strings.Replace(reading, "40", "40.0", 1)}
		if got := sh.Start("policy scale run").Output(); strings.Count(got, `{"replicas": `) != 2 {
			t.Errorf("answered %q", got)
		}
		for line, want := range map[string]string{
			"40":                                     "line 2: expected one JSON object",
			`{"serving": 1}`:                         `"booting" is missing`,
			strings.Replace(reading, "290", "-1", 1): `"sessions" must be a whole number`,
			strings.Replace(reading, "290", "null", 1): `not null`,
			strings.Replace(reading, "300", "1", 1):    `"blocked" is 2`,
			strings.Repeat("x", 1<<17):                 "over the limit",
		} {
			sh.Stdin = reading + line
			sh.Refuses("policy scale run", want)
		}
	})
}
