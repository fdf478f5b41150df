package command_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

// contents returns every file in the shell's folder, with the time that it was written.
func contents(sh *commandtest.Shell) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(sh.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == ".lock" {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			files[name] = fmt.Sprint(info.ModTime(), sh.Read(name))
		}
		return err
	})
	if err != nil {
		sh.Fatal(err)
	}
	return files
}

// refusesUnwritten is Refuses for some command lines that must also leave every file as it was.
func refusesUnwritten(sh *commandtest.Shell, want string, lines ...string) {
	sh.Helper()
	before := contents(sh)
	for _, line := range lines {
		sh.Refuses(line, want)
	}
	if !maps.Equal(contents(sh), before) {
		sh.Errorf("%q wrote before it refused", lines)
	}
}

// A change is something that happens to a run folder.
type change func(sh *commandtest.Shell, run string)

func replacing(name, old, replacement string) change {
	return func(sh *commandtest.Shell, run string) {
		text := sh.Read(run + "/" + name)
		if !strings.Contains(text, old) {
			sh.Fatalf("%s has no %q", name, old)
		}
		sh.Write(run+"/"+name, strings.Replace(text, old, replacement, 1))
	}
}

// changingLastRow changes the last digit of a series, which is in its test rows.
func changingLastRow(name string) change {
	return func(sh *commandtest.Shell, run string) {
		text := []byte(sh.Read(run + "/" + name))
		text[len(text)-2] ^= 1
		sh.Write(run+"/"+name, string(text))
	}
}

func writing(name, text string) change {
	return func(sh *commandtest.Shell, run string) { sh.Write(run+"/"+name, text) }
}

func removing(names ...string) change {
	return func(sh *commandtest.Shell, run string) {
		for _, name := range names {
			if err := os.RemoveAll(sh.Path(run + "/" + name)); err != nil {
				sh.Fatal(err)
			}
		}
	}
}

func both(first, second change) change {
	return func(sh *commandtest.Shell, run string) {
		first(sh, run)
		second(sh, run)
	}
}

// The command lines of the stored runs.
const (
	tinyPPO       = " --workers 1 --envs 4 --shards 2 --hidden 6"
	cartpoleLine  = "learner cartpole --horizon 512 --steps 24576" + tinyPPO
	upfLine       = "learner upf --no-baselines --trace inputs/trace.csv --trace-kind rate --max-pods 40 --horizon 2048 --steps 98304 --learning-rate 0.02" + tinyPPO
	paperLine     = "learner upf --preset paper --no-baselines --trace inputs/trace.csv --trace-kind rate --max-pods 40 --horizon 512 --steps 24576 --learning-rate 0.01" + tinyPPO
	dqnLine       = "learner upf --preset dqn --no-baselines --trace inputs/trace.csv --trace-kind rate --max-pods 40 --horizon 128 --steps 12288 --replay 512 --epochs 32 --learning-rate 0.01 --seed 7" + tinyPPO
	forecastLine  = "learner forecast --workers 1 --data inputs/north.csv inputs/south.csv --hidden 2 --window 12 --horizon 2 --rounds 12 --no-retrain"
	migrationLine = "learner migration --network inputs/servers.json --chains inputs/chains.jsonl --traffic inputs/traffic.csv --horizon 64 --steps 2048" +
		" --forecast-hidden 2 --forecast-window 12 --forecast-horizon 2 --forecast-rounds 6" + tinyPPO
	placementLine = "learner placement --workers 1 --network inputs/hosts.json --requests inputs/requests.jsonl --tests 4 --loads 0.5 --rounds 12 --models 2 --shards 1 --batch 16 --hidden 3 --samples 3"
	routingLine   = "learner routing --workers 1 --network inputs/mesh.json --flows inputs/flows.jsonl --trials 0 --simulations 200 --packets 50000 --shards 4"
	outsideLine   = "learner outside --horizon 64 --steps 3072 --episodes 10 --learning-rate 0.02 --epochs 4" + tinyPPO
	sweepLine     = "learner sweep cartpole --vary hidden=3,4 --envs 2 --horizon 16 --steps 64 --seeds 1 --workers 1"
	again         = " --resume-if-exists --out "
)

// This fails if a default or a preset changes without a line in internal/store/config/migrate.go.
func TestStoredRunsAnswerToTheCommandLinesThatMadeThem(t *testing.T) {
	top := withStored(t)
	for name, line := range map[string]string{
		"cartpole": cartpoleLine, "upf": upfLine, "upf-paper": paperLine, "upf-dqn": dqnLine, "forecast": forecastLine,
		"migration": migrationLine, "placement": placementLine, "routing": routingLine, "outside-form": outsideLine,
	} {
		t.Run(name, func(t *testing.T) {
			sh := &commandtest.Shell{T: t, Dir: top.Dir}
			sh.Start(line + simulatorOf(sh, name) + again + "finished/" + name).Output()
		})
	}
	policy := top.Read("sweep/hidden=3/seed-1/policy.safetensors")
	top.Start(strings.Replace(sweepLine, "--seeds 1", "--seeds 2", 1) + " --out sweep").Output()
	if top.Read("sweep/hidden=3/seed-1/policy.safetensors") != policy || top.Rounds("sweep/hidden=3/seed-2") == 0 {
		t.Error("the stored sweep was not extended")
	}
}

func TestAChangedRunIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	top := withStored(t)
	top.Start(migrationLine + " --out new").Output()
	end := []string{"policy.safetensors", "results", "report.html"}
	states := map[string]change{
		"finished":      removing(),
		"interrupted":   removing(append(end, "checkpoint", "checkpoint.previous", "metrics.jsonl")...),
		"no checkpoint": removing(append(end, "checkpoint", "checkpoint.previous", "metrics.jsonl", "forecaster", "no-forecast", "scenario")...),
	}
	changes := map[string]change{
		"inputs/traffic/traffic.csv has changed":    changingLastRow("inputs/traffic/traffic.csv"),
		"inputs/chains/chains.jsonl is missing":     removing("inputs/chains"),
		"inputs/traffic/more.csv has been added":    writing("inputs/traffic/more.csv", "web\n1\n"),
		`clip was "0.2" and is now "0.3"`:           replacing("config.yaml", "clip: 0.2", "clip: 0.3"),
		`steps was "2048" and is now not set`:       replacing("config.yaml", "steps: 2048\n", ""),
		`test-from was not set and is now "90"`:     replacing("config.yaml", "clip:", "test-from: 90\nclip:"),
		`the task was "migration" and is now "upf"`: replacing("config.yaml", "task: migration", "task: upf"),
		`started with "format: 2"`:                  replacing("config.yaml", "format: 2", "format: 1"),
		"identity.json is damaged":                  writing("identity.json", "{"),
		"identity.json: upgrade Troupe":             writing("identity.json", `{"format": 2}`),
	}
	for state, stop := range states {
		for want, change := range changes {
			t.Run(state+"/"+want, func(t *testing.T) {
				sh := commandtest.New(t).Copy("run", top.Path("new")).Copy("inputs", top.Path("inputs"))
				both(stop, change)(sh, "run")
				refusesUnwritten(sh, want, "learner resume run", migrationLine+again+"run", "policy report run")
			})
		}
	}

	for want, change := range map[string]change{
		"scenario/traffic.csv is not what":            both(removing("scenario/network.json"), changingLastRow("scenario/traffic.csv")),
		"written by another stage":                    writing("checkpoint", top.Read("new/no-forecast/checkpoint")),
		"written by a run with other settings":        both(removing("identity.json", "report.html"), replacing("config.yaml", "clip: 0.2", "clip: 0.3")),
		"damaged, and there is no good one before it": both(removing("checkpoint.previous"), writing("checkpoint", "troupe")),
	} {
		t.Run(want, func(t *testing.T) {
			sh := commandtest.New(t).Copy("run", top.Path("new"))
			change(sh, "run")
			refusesUnwritten(sh, want, "learner resume run")
		})
	}

	refusesUnwritten(top, `clip was "0.2" and is now "0.1"`, migrationLine+" --clip 0.1"+again+"new")
	refusesUnwritten(top, `horizon was "64" and is now "256"`, strings.Replace(migrationLine, "--horizon 64", "", 1)+again+"new")
	changingLastRow("traffic.csv")(top, "inputs")
	refusesUnwritten(top, "inputs/traffic/traffic.csv has changed", migrationLine+again+"new", migrationLine+again+"interrupted/migration")
}

func TestWhatTheFirstReleaseRecordedShowsAChange(t *testing.T) {
	for _, c := range []struct {
		run    string
		change change
		want   string
	}{
		{"finished/upf", changingLastRow("inputs/trace/trace.csv"), "inputs/trace/trace.csv has changed"},
		{"finished/upf", writing("inputs/trace/more.csv", "1\n"), "a file in inputs/ has changed, gone or been added"},
		{"finished/upf", replacing("config.yaml", "boot: 5s", "boot: 6s"), `boot was "5s" and is now "6s"`},
		{"interrupted/upf", removing("inputs"), "inputs/trace/trace.csv"},
		{"interrupted/migration", changingLastRow("inputs/traffic/traffic.csv"), "scenario/traffic.csv"},
		{"interrupted/placement", replacing("inputs/network/hosts.json", `"cpu": 4`, `"cpu": 5`), "scenario/network.json"},
		{"interrupted/routing", replacing("inputs/flows/flows.jsonl", "40", "41"), "scenario/flows.jsonl"},
	} {
		t.Run(c.want, func(t *testing.T) {
			sh := commandtest.New(t).Copy("run", stored+"/"+c.run)
			c.change(sh, "run")
			refusesUnwritten(sh, c.want, "learner resume run")
		})
	}
}

// These show only once migration's job is built, and so after the run has begun to log.
func TestAFirstReleaseCheckpointOfAnotherSizeIsRefused(t *testing.T) {
	for want, change := range map[string]change{
		"a model of another size":                   replacing("config.yaml", "hidden: [6]", "hidden: [7]"),
		"has 2 shards, and the settings now give 4": replacing("config.yaml", "shards: 2", "shards: 4"),
		"is of round 2":                             replacing("config.yaml", "steps: 2048", "steps: 1"),
	} {
		t.Run(want, func(t *testing.T) {
			sh := commandtest.New(t).Copy("run", stored+"/interrupted/migration")
			change(sh, "run")
			before := contents(sh)
			p := sh.Start("learner resume run --workers 1")
			if p.Wait() == nil || !strings.Contains(p.Log(), want) {
				t.Errorf("the log lacks %q:\n%s", want, p.Log())
			}
			if !maps.Equal(contents(sh), before) {
				t.Error("it wrote before it refused")
			}
		})
	}
}

func TestAConfigThatMeansTheSameIsTheSameRun(t *testing.T) {
	top := withStored(t)
	want := top.Start(paperLine + " --json --out new").Results().Weights
	resaved := func(sh *commandtest.Shell, run string) {
		lines := strings.Split(sh.Read(run+"/config.yaml"), "\n")
		slices.Reverse(lines)
		sh.Write(run+"/config.yaml", "\ufeff# mine\r\n"+strings.Join(lines, "\r\n"))
	}
	for _, run := range []string{"new", "finished/upf", "interrupted/upf-paper"} {
		for _, change := range []change{
			replacing("config.yaml", "boot: 5s", "boot: '5000ms' # as before"),
			replacing("config.yaml", "hidden: [6]", "hidden: 6\nasync: false"),
			replacing("config.yaml", "trace: inputs", "trace: ./inputs"),
			replacing("config.yaml", "staleness: 32\n", ""), // as if the setting were newer than the run
			writing("inputs/trace/.DS_Store", "x"),
			resaved,
		} {
			change(top, run)
		}
		top.Start("learner resume --workers 1 " + run).Output()
	}
	top.Start(paperLine + again + "interrupted/upf-paper").Output()
	removing("policy.safetensors")(top, "new")
	if top.Start(paperLine+" --json"+again+"new").Results().Weights != want {
		t.Error("the weights have changed")
	}

	// Once it has been resumed, a run of the first release is held to all of its settings.
	removing("report.html")(top, "interrupted/upf-paper")
	replacing("config.yaml", "clip: 0.1", "clip: 0.4")(top, "interrupted/upf-paper")
	refusesUnwritten(top, `clip was "0.1" and is now "0.4"`, "learner resume interrupted/upf-paper")
}

func TestEvalRefusesOnlyTheChangesThatItWouldUse(t *testing.T) {
	sh := withStored(t)
	sh.Start(paperLine + " --out run").Output()
	replacing("config.yaml", "horizon: 512", "horizon: 8")(sh, "run")
	sh.Start("policy eval run").Output()
	replacing("config.yaml", "boot: 5s", "boot: 9s")(sh, "run")
	sh.Refuses("policy eval run", `boot was "5s" and is now "9s"`)
	changingLastRow("inputs/trace/trace.csv")(sh, "run")
	sh.Refuses("policy eval run --boot 9s", "inputs/trace/trace.csv has changed")
	sh.Start("policy eval run --boot 9s --trace run/inputs/trace/trace.csv --trace-kind rate").Output()
}

func TestASweepChecksEachStoredRunFirst(t *testing.T) {
	sh := commandtest.New(t)
	line := strings.Replace(sweepLine, "--seeds 1", "--seeds 2 --out sweep", 1)
	sh.Start(line).Output()
	removing("hidden=3")(sh, "sweep")
	replacing("config.yaml", "clip: 0.2", "clip: 0.3")(sh, "sweep/hidden=4/seed-2")
	refusesUnwritten(sh, `clip was "0.2" and is now "0.3"`, line)
}

func TestARunResumesOnlyWithItsOwnSimulator(t *testing.T) {
	sh := withStored(t)
	sh.Start(outsideLine + " --out new" + simulatorOf(sh, "outside-form")).Output()
	replacing("simulator.py", `"name": KIND`, `"name": "other"`)(sh, "inputs")
	refusesUnwritten(sh, `"name" is form, and this one's is other`,
		"learner resume new --simulator ./form", outsideLine+" --simulator ./form"+again+"new", "learner resume finished/outside-form --simulator ./form")
}

func TestTheFirstReleasesReadingOfASeriesIsKept(t *testing.T) {
	sh := withStored(t)
	sh.Start("learner --config finished/upf-paper/config.yaml --workers 1 --out repeated").Output()
	var kept struct{ Settings map[string]string }
	if err := json.Unmarshal([]byte(sh.Read("repeated/identity.json")), &kept); err != nil || kept.Settings["gaps"] != "lost" {
		t.Errorf("the repeated run has %v: %v", kept, err)
	}
	refusesUnwritten(sh, `gaps was "lost" and is now "zero"`, paperLine+" --gaps zero"+again+"finished/upf-paper")
}
