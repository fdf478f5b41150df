package upf

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/store/runfolder"
)

func TestPPOFromTheRule(t *testing.T) {
	const roundSteps, mostRounds = 16 * 64, 640
	train := fmt.Sprint("learner upf --trace office.csv --trace-kind rate --json --agent ppo --start rule --envs 16 --shards 4 --horizon 64",
		officePool, " --steps ", mostRounds*roundSteps)
	sh := commandtest.New(t)
	sh.Write("office.csv", officeTrace(10))
	want := sh.Start(train + " --workers 1 --out run").Results()
	if policy, rule := want.Figure(t, "ppo", matched), want.Figure(t, reactive, matched); policy > 1.05*rule {
		t.Errorf("the policy needs %v pods, and the rule that it started from %v", policy, rule)
	}
	rounds := sh.Rounds("run")
	if want.Steps != rounds*roundSteps || rounds < 40 || mostRounds%rounds != 0 {
		t.Errorf("it trained for %d steps, in %d rounds", want.Steps, rounds)
	}
	if sh.Read("run/"+runfolder.Calls) != "" {
		t.Error("a finished run has kept its journal")
	}

	t.Run("kills and other actors change nothing", func(t *testing.T) {
		sh := &commandtest.Shell{T: t, Dir: sh.Dir}
		for _, reached := range []func() bool{
			func() bool { return len(sh.Read("killed/"+runfolder.Calls)) > 2000 }, // in tuning
			func() bool { return sh.Rounds("killed") > 22 },                       // in the second leg
			func() bool { return sh.Read("killed/"+runfolder.Policy) != "" },      // in evaluation
		} {
			learner := sh.Start(train + " --workers 3 --out killed --resume-if-exists")
			sh.Await("the time to kill", reached)
			learner.Kill()
		}
		got := sh.Start("learner resume killed --workers 2 --json").Results()
		if fmt.Sprint(got.Results, got.Steps) != fmt.Sprint(want.Results, want.Steps) || sh.Read("killed/"+runfolder.Policy) != sh.Read("run/"+runfolder.Policy) {
			t.Errorf("got %s", got.Results)
		}
	})

	t.Run("eval has the same table anywhere", func(t *testing.T) {
		sh := &commandtest.Shell{T: t, Dir: sh.Dir}
		_, port := sh.Server("")
		remote := sh.Start("actor --nats nats://127.0.0.1:" + port)
		remote.Says("waiting for a learner")
		for _, line := range []string{"run", "run --workers 2", "--workers 1 run", "run --workers 1 --nats nats://127.0.0.1:" + port} {
			if got := sh.Start("policy eval --json " + line).Results(); fmt.Sprint(got.Results) != fmt.Sprint(want.Results) {
				t.Errorf("%s gave %s", line, got.Results)
			}
		}
		sh.Refuses("policy eval run --workers=-1", "--workers must be from 0")
		sh.Refuses("policy eval --listen 127.0.0.1:0 run --nats nats://127.0.0.1:"+port, "can't be used together")
	})
}

func TestFlagsOfPPOAskForTrainingFromScratch(t *testing.T) {
	sh := commandtest.New(t)
	for i, c := range []struct{ flags, want string }{
		{flags: "", want: "start: rule,dppo: true,epochs: 1"},
		{flags: "--shards 64 --boot 10s", want: "start: rule,dppo: true"},
		{flags: "--steps 20971520", want: "start: scratch,dppo: false,epochs: 2"},
		{flags: "--start rule --lag 1", want: "start: rule,dppo: false,epochs: 2"},
		{flags: "--preset paper", want: "start: scratch,dppo: false"},
		{flags: "--agent correction", want: "start: scratch,dppo: false"},
	} {
		run := fmt.Sprint("run", i)
		learner := sh.Start("learner upf --workers 0 --out " + run + " " + c.flags)
		learner.Says("starting")
		learner.Kill()
		for line := range strings.SplitSeq(c.want, ",") {
			if config := sh.Read(run + "/" + runfolder.Config); !strings.Contains(config, "\n"+line+"\n") {
				t.Errorf("with %q, the config lacks %q:\n%s", c.flags, line, config)
			}
		}
	}
	sh.Refuses("learner upf --start rule --preset paper", "--start rule is for --agent ppo")
}
