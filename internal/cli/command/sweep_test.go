package command_test

import (
	"os"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

func TestASweepIsItsRunsAndResumes(t *testing.T) {
	sh := commandtest.New(t)
	const flags = " cartpole --steps 40000 --envs 16 --horizon 32 "
	const line = "learner sweep" + flags + `--vary hidden=8,8\,8 --vary anneal=true,false --seeds 2 --seed 7 --out grid`
	first := sh.Start(line)
	sh.AwaitRounds("grid/hidden=8,anneal=false/seed-7", 1)
	_ = first.Process.Signal(os.Interrupt)
	_ = first.Wait()
	if !strings.Contains(first.Log(), "the same command, with --out ") {
		t.Fatal(first.Log())
	}

	second := sh.Start(line)
	if table := second.Output(); !strings.Contains(table, "paired by seed") || strings.Count(table, "hidden=8,8 anneal=false") != 2+3 {
		t.Error(table)
	}
	alone := sh.Start("learner" + flags + "--hidden 8 --no-anneal --seed 7 --json").Results()
	if runs := sh.Read("grid/runs.csv"); strings.Count(runs, ",ppo,") != 8 || strings.Count(runs, alone.Weights) != 3 || sh.Read("grid/return.svg") == "" {
		t.Error(runs)
	}
	if methods := sh.Read("grid/methods.csv"); strings.Count(methods, "\n") != 1+4*3 || !strings.Contains(sh.Read("grid/tables.tex"), "hidden=8 anneal") {
		t.Error(methods)
	}
	if log := second.Log(); strings.Count(log, "starting") != 1 || strings.Count(log, "evaluating") > 6 {
		t.Errorf("it did not keep one pool and the finished runs:\n%s", log)
	}

	for line, want := range map[string]string{
		"learner sweep cartpole --vary clip=0.2,7":            "with clip=7: --clip must be",
		"learner sweep cartpole --vary clp=0.2":               "unknown flag --clp",
		"learner sweep cartpole --vary clip":                  "needs different values",
		"learner sweep cartpole --vary seed=1,2":              "--seeds",
		"learner sweep cartpole --vary clip=0.1 --clip 0.2":   "cannot be set elsewhere",
		"learner sweep cartpole --vary clip=1 --vary clip=.5": "cannot be set elsewhere",
		"learner sweep cartpole --vary clip=0.1 --out grid":   "over other flags",
		"learner sweep enrol new north":                       "sweep takes a task",
		strings.Replace(line, "40000", "50000", 1):            "other settings",
	} {
		sh.Refuses(line, want)
	}
	if _, err := os.Stat(sh.Path("new")); err == nil {
		t.Error("a refused sweep enrolled a site")
	}
}
