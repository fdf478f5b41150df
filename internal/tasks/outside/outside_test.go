//go:build unix

package outside_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/tasks/cartpole"
	"github.com/troupe/troupe/internal/tasks/outside"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "fake" {
		fake(os.Args[2:])
		return
	}
	commandtest.Main(m, cartpole.Task, outside.Task)
}

const short = "learner outside --json --steps 2560 --envs 8 --horizon 32 --shards 4 --hidden 16 --episodes 4 "

// script writes a program, and returns the flag that names it.
func script(sh *commandtest.Shell, name, text string) string {
	sh.Script(name, text)
	return " --simulator ./" + name + " "
}

// simulator names a fake with some habits. Each of its processes adds its ID to the file "started".
func simulator(sh *commandtest.Shell, habits string) string {
	self, _ := os.Executable()
	return script(sh, "sim-"+strings.ReplaceAll(habits, " ", "-"), fmt.Sprintf("echo $$ >>started; GOMAXPROCS=1 exec '%s' fake %s", self, habits))
}

func TestReplayAndSnapshotsGiveOneSetOfWeights(t *testing.T) {
	sh := commandtest.New(t)
	want := sh.Start(short + simulator(sh, "") + "--workers 1").Results()
	for _, flags := range []string{simulator(sh, "") + "--workers 3", simulator(sh, "snapshots") + "--workers 2"} {
		if got := sh.Start(short + flags).Results(); got.Weights != want.Weights || got.Figure(t, "ppo", "return") != want.Figure(t, "ppo", "return") {
			t.Errorf("%s gave other weights or returns", flags)
		}
	}
	mortal := sh.Start(short + simulator(sh, "mortal") + "--workers 2 --episode-limit 10")
	if mortal.Results().Weights != want.Weights || !strings.Contains(mortal.Log(), "the simulator ended with exit status 1") {
		t.Errorf("a simulator that dies now and then gave other weights, or never died:\n%s", mortal.Log())
	}
}

func TestMasksAreKept(t *testing.T) {
	sh := commandtest.New(t)
	r := sh.Start(short + simulator(sh, "masked") + "--steps 512").Results() // which panics at a forbidden action
	if r.Figure(t, "ppo", "return") != r.Figure(t, "random", "return") {
		t.Errorf("one action is allowed, but the methods differ: %+v", r)
	}
}

func TestFaultsAreNamedBeforeARunIsBegun(t *testing.T) {
	sh := commandtest.New(t)
	for habits, want := range map[string]string{
		"version-2":           "speaks version 2 of the protocol",
		"no-observations":     "the number of observations must be from 1",
		"upside-down":         "value 1 of an action has the bounds 1 and 0",
		"crash":               `ended with exit status 3, having last said "the cart has \x1b[1m left the track"`,
		"chatty":              "printed `step done`, which is no answer",
		"error":               "the simulator failed: no such port",
		"nan":                 `sent NaN in "rewards"`,
		"null":                `"rewards[0]" must be a number`,
		"huge":                `"observations[0][0]" must be a number`,
		"wide":                "with 5 values in an observation, not 4",
		"misspelt":            `with 0 "rewards", not 2`,
		"stray-mask":          `sent "action_mask", which would not be kept`,
		"masked dead-end":     "allows no action",
		"unseeded":            "does not repeat itself",
		"snapshots forgetful": "goes on differently once it has saved and loaded",
	} {
		sh.Refuses(short+"--out run"+simulator(sh, habits), want)
	}
	for flags, want := range map[string]string{
		"":                                      "name the simulator",
		"--simulator x --gymnasium y":           "not both",
		"--simulator ./missing":                 "exit status 127",
		"--gymnasium X-v0 --python ./no-python": "cannot be started",
		script(sh, "banner", "echo Welcome"):    "printed `Welcome`",
		script(sh, "json", "echo '{}'"):         `"troupe" is missing`,
		script(sh, "mute", "sleep 600") + "--simulator-timeout 50ms": "did not answer in 50ms: it must end each line and flush it, and must not wait for the end of its input",
	} {
		sh.Refuses(short+"--out run "+flags, want)
	}
	sh.Refuses("learner sweep outside --vary simulator=a,b", "make a sweep for each")
	if _, err := os.Stat(sh.Path("run")); err == nil {
		t.Error("a run folder was made")
	}
}

func TestFaultsInTrainingEndTheRun(t *testing.T) {
	sh := commandtest.New(t)
	for habits, want := range map[string]string{
		"later crash":    "shard 3 fails on every actor: the simulator ended with exit status 3",
		"later nan":      "shard 3 fails on every actor: the simulator sent NaN",
		"unseeded-later": "shard 3 fails on every actor: the simulator does not repeat itself",
	} {
		if strings.HasPrefix(habits, "unseeded") { // only an actor that has to replay can tell
			habits += " mortal"
		}
		if p := sh.Start(short + simulator(sh, habits) + "--workers 1 --steps 100000"); p.Wait() == nil || !strings.Contains(p.Log(), want) {
			t.Errorf("%s:\n%s", habits, p.Log())
		}
	}
}

func TestASimulatorThatCannotRepeatItselfLearnsRunningFree(t *testing.T) {
	sh := commandtest.New(t)
	r := sh.Start(short + simulator(sh, "unseeded") + "--free-running --workers 2 --steps 20000 --envs 17 --shards 2 --learning-rate 0.01 --episodes 10").Results()
	if got := r.Figure(t, "ppo", "return"); got < 2*r.Figure(t, "random", "return") {
		t.Errorf("the return is %v", got)
	}
}

func TestOnlyItsOwnCommandLineMakesAProcessStartAProgram(t *testing.T) {
	sh := commandtest.New(t)
	sim := simulator(sh, "")
	learner := sh.Start(short + sim + "--workers 0 --out run")
	join := learner.Says(`to add an actor: (.*)\n`)
	for flags, want := range map[string]string{"": "name the simulator", simulator(sh, "three-actions"): `this actor's is "fake" (4 observations and 3 actions)`} {
		if p := sh.Start(join + flags); p.Wait() == nil || !strings.Contains(p.Log(), want) {
			t.Errorf("an actor with %q said:\n%s", flags, p.Log())
		}
	}
	if starts := strings.Count(sh.Read("started"), "\n"); starts != 2 {
		t.Errorf("%d programs were started, want the learner's and the named one", starts)
	}
	sh.Start(join + sim).Output()
	want := learner.Results().Weights
	for _, line := range []string{"policy eval run --json", "learner resume run --json", "learner --json --config run/config.yaml"} {
		if sh.Start(line+sim).Results().Weights != want {
			t.Errorf("%s gave other weights", line)
		}
	}
	sh.Refuses("policy eval run"+simulator(sh, "three-actions"), "cannot play")

	config := sh.Read("run/config.yaml")
	starts := sh.Read("started")
	for added, want := range map[string]string{
		"": "name the simulator", "simulator: ./sim-": "only be given on the command line",
		"Gymnasium: X-v0": "only be given on the command line", "python: ./sim-": "only be given on the command line",
	} {
		sh.Write("run/config.yaml", config+added)
		for _, line := range []string{"policy eval run", "learner resume run", "learner --config run/config.yaml"} {
			sh.Refuses(line, want)
		}
	}
	if sh.Read("started") != starts {
		t.Error("a run folder started a program")
	}
}

func TestOneSimulatorsResultsAreNotTakenForAnothers(t *testing.T) {
	sh := commandtest.New(t)
	sweep := strings.Replace(short, "learner", "learner sweep", 1) + "--steps 256 --workers 1 --seeds 1 --out grid"
	first := sh.Start(sweep + simulator(sh, "")).Output()
	starts := sh.Read("started")
	if sh.Start(sweep+simulator(sh, "")).Output() != first || sh.Read("started") != starts {
		t.Error("the same command did not continue the sweep, or started a program for a finished run")
	}
	sh.Refuses(sweep+simulator(sh, "masked"), "of another simulator")

	sh.Start(short + simulator(sh, "renamed") + "--steps 256 --workers 1 --out other").Output()
	if page := sh.Start("policy report grid/seed-1 other --out -").Output(); !strings.Contains(page, "These 2 runs differ in what they were scored on.") {
		t.Error("runs of two simulators are said to be alike")
	}
}
