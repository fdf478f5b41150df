package command_test

import (
	"os"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/tasks"
)

func TestMain(m *testing.M) { commandtest.Main(m, tasks.All...) }

// short has minibatches of several blocks, and widths that are not whole vectors.
const short = "learner cartpole --json --steps 8192 --lag 1 --envs 16 --minibatch 1024 --hidden 40,21 "

func TestCartPoleIsSolved(t *testing.T) {
	sh := commandtest.New(t)
	trained := sh.Start("learner cartpole --json --out run").Results()
	if got := trained.Figure(t, "ppo", "return"); got < 475 || trained.Steps != 150*64*128 || trained.Seconds <= 0 || trained.Task != "cartpole" {
		t.Errorf("a return of %v from %+v", got, trained)
	}
	if err := os.Rename(sh.Path("run"), sh.Path("moved")); err != nil {
		t.Fatal(err)
	}
	again := sh.Start("policy eval moved --json").Results()
	if again.Weights != trained.Weights || again.Figure(t, "random", "return") != trained.Figure(t, "random", "return") {
		t.Errorf("policy eval gave %+v", again)
	}
}

func TestOneSeedGivesOneSetOfWeights(t *testing.T) {
	sh := commandtest.New(t)
	want := sh.Start(short + "--workers 1").Results().Weights
	for _, c := range [][2]string{
		{"--workers 2", "GOMAXPROCS=1"}, {"--workers 16", "GOMAXPROCS=2"}, {"--workers 3", "GOMAXPROCS=7"},
		{"", "GODEBUG=cpu.avx512f=off"}, {"", "GODEBUG=cpu.avx2=off,cpu.fma=off"},
	} {
		sh.Env = c[1:]
		if sh.Start(short+c[0]).Results().Weights != want {
			t.Errorf("%v gave other weights", c)
		}
	}
	sh.Env = nil
	if sh.Start(short+"--seed 2").Results().Weights == want {
		t.Error("another seed gave the same weights")
	}
}

func TestAConfigFileStandsForFlags(t *testing.T) {
	sh := commandtest.New(t)
	want := sh.Start(short + "--seed 5 --no-anneal --out first").Results().Weights
	sh.Write("my.yaml", "\ufefftask: cartpole\r\nSeed: 4\r\nanneal: false\r\nlag: 1\r\nsteps: 8192\r\nenvs: 16\r\nminibatch: 1024\r\nhidden: [40, 21]\r\nlearning_rate: 1e-3\r\n")
	for _, line := range []string{"learner --json --config my.yaml --seed 5", "learner --config=first/config.yaml --json cartpole"} {
		if sh.Start(line).Results().Weights != want {
			t.Errorf("%s gave other weights", line)
		}
	}
}

func TestBadInputGetsOneLineAndChangesNothing(t *testing.T) {
	sh := commandtest.New(t)
	sh.Start(short + "--out run").Output()
	policy := sh.Read("run/policy.safetensors")
	sh.Write("mine/notes.txt", "keep")
	sh.Write("empty", "\n")
	sh.Write("typo.yaml", "seed: 1\nmax-bloking: 0.02\n")
	sh.Write("value.yaml", "boot: soon\n")
	sh.Write("twice.yaml", "seed: 1\nseed: 2\n")
	sh.Write("broken.yaml", "seed: [1\n")
	sh.Write("cut.safetensors", policy[:len(policy)-1])
	for line, want := range map[string]string{
		"learner --wrokers 2":            `did you mean "--workers"`,
		"learner cartpol":                `did you mean "cartpole"`,
		"learner --workers=-1":           "--workers must be from 0",
		"learner --boot 5":               "--boot",
		"learner --max-blocking NaN":     "--max-blocking must be from",
		"learner --max-pods 10":          "raise --max-pods",
		"learner --peak 500":             "need a --trace",
		"learner --trace none.csv":       "none.csv: no such file",
		"learner cartpole --hidden 64,0": "--hidden",
		"learner cartpole --recurrent":   "--recurrent is not for cartpole",
		"learner upf --recurrent":        "--recurrent is not for upf",
		"learner migration --recurrent":  "--recurrent is not for migration",
		"learner outside --recurrent --free-running --simulator true": "cannot go with --free-running",
		"learner cartpole --boot 5s":                                  "unknown flag --boot",
		"learner --config typo.yaml":                                  `typo.yaml line 2: unknown key "max-bloking"; did you mean "max-blocking"?`,
		"learner --config value.yaml":                                 "value.yaml line 1: boot",
		"learner --config twice.yaml":                                 "already set on line 1",
		"learner --config broken.yaml":                                "broken.yaml",
		"learner upf --config run/config.yaml":                        "is for cartpole",
		"learner --listen nowhere":                                    "HOST:PORT",
		"learner --out run":                                           "already holds a run",
		"learner --out mine":                                          "not empty",
		"learner --out mine/notes.txt":                                "not a directory",
		"learner --out run --resume-if-exists":                        "other settings",
		"learner --resume-if-exists":                                  "needs --out",
		"learner resume mine":                                         "not a run folder",
		"learner resume run --seed 2":                                 "resume takes no --seed",
		"learner --token-file empty":                                  "--token-file: ",
		"learner --tls-ca ca.pem":                                     "the server that --nats names",
		"learner --http 9090":                                         "HOST:PORT",
		"learner enrol mine north":                                    "neither a run folder nor empty",
		"learner enrol runs ../north":                                 "cannot name a site",
		"learner enrol runs north --revoke":                           "has enrolled no site",
		"actor":                                                       "--nats",
		"policy eval none":                                            "none: no such file",
		"policy eval run --steps 5":                                   "unknown flag --steps",
		"policy scale run":                                            "holds a cartpole policy",
		"policy scale cut.safetensors":                                "damaged",
		"policy scale typo.yaml":                                      "not a Troupe policy file",
	} {
		sh.Refuses(line, want)
	}
	if _, err := os.Stat(sh.Path("runs")); err == nil || sh.Read("run/policy.safetensors") != policy || sh.Read("mine/notes.txt") != "keep" {
		t.Error("a refused command changed files")
	}
}
