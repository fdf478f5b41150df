package command_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

const long = "learner cartpole --json --steps 400000 --envs 16 --horizon 32 --hidden 24 --workers 4 "

// children returns the process IDs of a learner's actors.
func children(p *commandtest.Process) (ids []int) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if state, parent := status(id); parent == p.Process.Pid && state != "Z" {
			ids = append(ids, id)
		}
	}
	return ids
}

func status(id int) (state string, parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id))
	_, _ = fmt.Sscan(string(stat[strings.LastIndex(string(stat), ")")+1:]), &state, &parent)
	return state, parent
}

func TestCrashesChangeNoWeight(t *testing.T) {
	want := commandtest.New(t).Start(long).Results().Weights
	start := func(t *testing.T) (*commandtest.Shell, *commandtest.Process, []int) {
		sh := commandtest.New(t)
		learner := sh.Start(long + "--out run")
		sh.AwaitRounds("run", 50)
		actors := children(learner)
		if len(actors) != 4 {
			t.Fatalf("the actors are %v", actors)
		}
		return sh, learner, actors
	}
	awaitGone := func(sh *commandtest.Shell, actors []int) {
		for _, id := range actors {
			sh.AwaitEnd(strconv.Itoa(id))
		}
	}

	t.Run("actors killed and frozen", func(t *testing.T) {
		sh, learner, actors := start(t)
		for i, id := range actors {
			_ = syscall.Kill(id, []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGSTOP}[i])
		}
		if learner.Results().Weights != want || !strings.Contains(learner.Log(), "restarting an actor") {
			t.Errorf("other weights, or no restart:\n%s", learner.Log())
		}
		awaitGone(sh, actors)
	})

	t.Run("learner interrupted, and then killed", func(t *testing.T) {
		sh, learner, actors := start(t)
		_ = learner.Process.Signal(syscall.SIGSTOP)
		sh.Refuses("learner resume run", "another learner is using")
		_ = learner.Process.Signal(os.Interrupt)
		_ = learner.Process.Signal(syscall.SIGCONT)
		_ = learner.Wait()
		if learner.ProcessState.ExitCode() != 130 || !strings.Contains(learner.Log(), "to continue: learner resume ") {
			t.Fatalf("%v:\n%s", learner.ProcessState, learner.Log())
		}
		awaitGone(sh, actors)
		sh.Refuses("policy eval run", "no policy yet")

		learner = sh.Start(long + "--out run --resume-if-exists")
		sh.AwaitRounds("run", sh.Rounds("run")+50)
		actors = children(learner)
		_ = syscall.Kill(actors[0], syscall.SIGSTOP)
		learner.Kill()
		awaitGone(sh, actors)

		resumed := sh.Start("learner resume run --json --workers 1").Results()
		if lines := sh.Rounds("run"); resumed.Weights != want || lines != resumed.Steps/512 {
			t.Errorf("other weights, or %d lines of metrics", lines)
		}
	})
}
