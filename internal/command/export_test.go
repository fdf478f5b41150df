package command_test

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/command/commandtest"
	"github.com/troupe/troupe/internal/onnx/onnxtest"
	"github.com/troupe/troupe/internal/ppo"
	"github.com/troupe/troupe/internal/random"
	"github.com/troupe/troupe/internal/runfolder"
	"github.com/troupe/troupe/internal/tasks"
)

var fullExport = flag.Bool("export.full", false, "Train the exported policies with their default settings.")

// brief are the flags with which each task trains in a moment.
var brief = map[string]string{
	"cartpole":  "--steps 32768",
	"upf":       "--steps 65536 --envs 32 --no-baselines",
	"forecast":  "--slices 2 --days 3 --rounds 3 --hidden 8 --no-retrain",
	"migration": "--nodes 5 --slots 120 --steps 2048 --horizon 32 --forecast-rounds 2 --no-ablation",
	"placement": "--nodes 6 --rounds 3 --models 2 --shards 2 --batch 8 --hidden 8 --tests 12 --loads 0.5,2 --samples 7",
	"routing":   "--nodes 12 --trials 0 --packets 20000",
	"outside":   "--steps 2560 --envs 8 --horizon 32 --shards 4 --hidden 16 --episodes 4 --simulator ./sender",
}

func train(sh *commandtest.Shell, task, flags string) {
	sh.Helper()
	if quick, ok := brief[task]; !ok {
		sh.Fatalf("add %s to brief", task)
	} else if !*fullExport || task == "outside" { // which has no default simulator
		flags = quick + " " + flags
	}
	sh.Start("learner " + task + " " + flags).Output()
}

func installSender(t *testing.T, sh *commandtest.Shell) {
	example, err := filepath.Abs("../../examples/simulator/sender.py")
	if err == nil {
		err = os.WriteFile(sh.Path("sender"), fmt.Appendf(nil, "#!/bin/sh\nexec %q %q\n", os.Getenv(onnxtest.Variable), example), 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestOtherProgramsOpenEveryTasksPolicy(t *testing.T) {
	onnxtest.Require(t)
	for _, task := range tasks.All {
		t.Run(task.Name, func(t *testing.T) {
			sh := commandtest.New(t)
			if task.Name == "outside" {
				installSender(t, sh)
			}
			train(sh, task.Name, "--out run")
			openWithSafetensors(t, sh, "run")
			switch task.Name {
			case "cartpole":
				actsAlike(t, sh, "run", cartpole.Simulator{}.Shape())
			case "placement", "routing":
				sh.Refuses("policy export run", "a "+task.Name+" policy cannot be exported to ONNX")
			case "upf":
				scalesAlike(t, sh, "run")
				sh.Start("policy distil run --states 5000").Output()
				openWithSafetensors(t, sh, "run-svm")
				scalesAlike(t, sh, "run-svm")
				sh.Start("learner upf --preset dqn --steps 20480 --no-baselines --out dqn").Output()
				openWithSafetensors(t, sh, "dqn")
				scalesAlike(t, sh, "dqn")
			case "forecast":
				second := sh.Start("policy export run --client " + clients(t, sh, "run")[1] + " --out second.onnx").Output()
				if !strings.Contains(second, "fine-tuned") {
					t.Errorf("a client's model is described as %q", second)
				}
				forecastsAlike(t, sh, "run --method shared", "run")
				forecastsAlike(t, sh, "run --client "+clients(t, sh, "run")[1], "run --client "+clients(t, sh, "run")[1])
			case "migration":
				actsAlike(t, sh, "run", migration.Shape)
				sh.Start("policy export run --forecaster").Output()
				flat := onnxtest.Tensors{"history": onnxtest.Of([]int{5, 5, 5}, 1, 3, 1), "ahead": onnxtest.Of([]int{1}), "step_seconds": onnxtest.Of([]int{300})}
				onnxtest.Match(t, "a constant's forecast", onnxtest.RunFile(t, sh.Path("run/forecaster.onnx"), flat)[0]["forecast"], []int{5}, 1)

				sh.Start("learner migration --preset paper " + brief["migration"] + " --out paper").Output()
				var paper struct{ Paper struct{ Servers int } }
				settings(t, sh, "paper", &paper)
				shape := migration.PaperShape(paper.Paper.Servers)
				shape.Masked = true
				actsAlike(t, sh, "paper", shape)
			}
		})
	}
}

func TestASitesOwnForecasterIsExported(t *testing.T) {
	onnxtest.Require(t)
	for _, framing := range []string{"relative", "plain --column-count 2"} {
		sh := commandtest.New(t)
		_, port := sh.Server("--auth secret")
		sh.Write("token", "secret")
		sh.Write("north.csv", series(1, 300).csv)
		sh.Write("south.csv", series(2, 300).csv)
		server := " --token-file token --nats nats://127.0.0.1:" + port
		sites := sh.Start("actor --data north.csv south.csv --out sites" + server)
		sh.Start("learner forecast --clients 2 --rounds 2 --hidden 8 --no-retrain --out run --framing " + framing + server).Output()
		sites.Output()
		openWithSafetensors(t, sh, "sites/north")
		forecastsAlike(t, sh, "sites/north", "sites/north")
	}
}

func TestExportLosesNothingAndSaysWhatIsWrong(t *testing.T) {
	sh := commandtest.New(t)
	if err := os.CopyFS(sh.Dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"cartpole": "cartpole/policy.onnx", "upf.safetensors": "upf.onnx", "forecast --out f.onnx": "f.onnx",
		"migration": "migration/policy.onnx", "migration --forecaster": "migration/forecaster.onnx",
	} {
		said := sh.Start("policy export " + line).Output()
		if again := sh.Start("policy export " + line).Output(); again != said || !strings.Contains(said, "outside the graph") || sh.Read(want) == "" {
			t.Errorf("policy export %s did not write %s, or said %q", line, want, said)
		}
	}
	sh.Write("notes.txt", "mine")
	for line, want := range map[string]string{
		"cartpole --out notes.txt":      "notes.txt already exists",
		"dqn --out upf.onnx":            "upf.onnx already exists",
		"cartpole --out dqn --force":    "dqn is not a file",
		"cartpole --out nowhere/a.onnx": "cannot write nowhere/a.onnx",
		"cartpole --forecaster":         "a cartpole run has no forecaster",
		"migration --client slice-0":    "add --forecaster",
		"forecast --client nobody":      `there is no client "nobody"`,
		"notes.txt":                     "notes.txt",
	} {
		sh.Refuses("policy export "+line, want)
	}
	if sh.Read("notes.txt") != "mine" {
		t.Error("a file was overwritten")
	}
	if sh.Start("policy export cartpole --out notes.txt --force").Output(); sh.Read("notes.txt") != sh.Read("cartpole/policy.onnx") {
		t.Error("--force did not replace the file")
	}
}

func settings(t *testing.T, sh *commandtest.Shell, run string, into any) {
	t.Helper()
	file, err := runfolder.ReadPolicy(sh.Path(run))
	if err == nil {
		err = file.Settings(into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func clients(t *testing.T, sh *commandtest.Shell, run string) (names []string) {
	var s struct {
		Forecaster struct{ Clients []struct{ Name string } }
	}
	settings(t, sh, run, &s)
	for _, c := range s.Forecaster.Clients {
		names = append(names, c.Name)
	}
	return names
}

func openWithSafetensors(t *testing.T, sh *commandtest.Shell, run string) {
	const program = `
import hashlib, json, sys
from safetensors import safe_open
with safe_open(sys.argv[1], "numpy") as f:
    json.loads(f.metadata()["settings"])
    tensors = [f.get_tensor(name) for name in sorted(f.keys())]
    digest = hashlib.sha256(b"".join(t.astype("<f4").tobytes() for t in tensors)).hexdigest()
    print(json.dumps({"task": f.metadata()["task"], "weights": digest, "shapes": [t.shape for t in tensors]}))`
	var theirs struct {
		Task, Weights string
		Shapes        [][]int
	}
	onnxtest.Python(t, program, nil, &theirs, sh.Path(run+"/"+runfolder.Policy))
	ours, err := runfolder.ReadPolicy(sh.Path(run))
	if err != nil || theirs.Task != ours.Task || theirs.Weights != ours.WeightsSHA256() || len(theirs.Shapes) != len(ours.Tensors) {
		t.Fatalf("safetensors read %s as %v (%v)", run, theirs, err)
	}
	for i, tensor := range ours.Tensors {
		if !slices.Equal(tensor.Shape, theirs.Shapes[i]) {
			t.Errorf("safetensors read %s as %v", tensor.Name, theirs.Shapes[i])
		}
	}
}

func exported(t *testing.T, sh *commandtest.Shell, args string, feeds ...onnxtest.Tensors) []onnxtest.Tensors {
	t.Helper()
	sh.Start("policy export --force --out model.onnx " + args).Output()
	return onnxtest.RunFile(t, sh.Path("model.onnx"), feeds...)
}

func actsAlike(t *testing.T, sh *commandtest.Shell, run string, shape envs.Shape) {
	file, err := runfolder.ReadPolicy(sh.Path(run))
	if err != nil {
		t.Fatal(err)
	}
	policy, err := ppo.LoadPolicy(file, shape)
	if err != nil {
		t.Fatal(err)
	}
	states := onnxtest.Draw(shape, 300, 2)
	t.Logf("%s: largest difference %.1e", run, states.MatchChances(t, exported(t, sh, run, states.Feed(300))[0], policy.Chances()))
}

// scalesAlike compares a model with "policy scale", on a pool that swells and shrinks.
func scalesAlike(t *testing.T, sh *commandtest.Shell, run string) {
	var feeds []onnxtest.Tensors
	var lines strings.Builder
	rng := random.New(1, "readings")
	for i := range 1000 {
		arrivals := int(260+240*math.Sin(float64(i)/80)) + rng.IntN(20)
		serving, booting := arrivals/8+rng.IntN(8), rng.IntN(2)
		sessions := min(arrivals, 8*serving)
		fmt.Fprintf(&lines, `{"serving": %d, "booting": %d, "sessions": %d, "arrivals": %d, "blocked": %d}`+"\n", serving, booting, sessions, arrivals, arrivals-sessions)
		feeds = append(feeds, onnxtest.Tensors{"reading": onnxtest.Of([]int{serving, booting, sessions, arrivals, arrivals - sessions}, 1, 5)})
	}
	var ours []int
	sh.Stdin = lines.String()
	for line := range strings.Lines(sh.Start("policy scale " + run).Output()) {
		var answer struct{ Replicas int }
		if err := json.Unmarshal([]byte(line), &answer); err != nil {
			t.Fatal(err)
		}
		ours = append(ours, answer.Replicas)
	}
	onnxtest.Match(t, run+"'s replicas", onnxtest.Joined(exported(t, sh, run, feeds...), "replicas"), ours, 1)
}

type twoColumns struct {
	csv    string
	values []float64
}

// series returns rows half an hour apart, of about 1, with a daily wave and a gap.
func series(seed uint64, rows int) twoColumns {
	s, rng := twoColumns{csv: "time,cpu,memory\n"}, random.New(seed, "series")
	for i := range rows {
		cpu, memory := 1+0.5*math.Sin(float64(i)*math.Pi/24)+0.1*rng.Normal(), 1+0.05*rng.Normal()
		if i%97 == 50 {
			cpu = math.NaN()
		}
		s.csv += fmt.Sprintf("%d,%v,%v\n", 1_700_001_000+1800*i, cpu, memory)
		s.values = append(s.values, cpu, memory)
	}
	return s
}

// forecastsAlike compares a model with "policy forecast", at each step of the horizon.
func forecastsAlike(t *testing.T, sh *commandtest.Shell, forecast, export string) {
	const rows, steps = 800, 12
	s := series(3, rows)
	sh.Write("so-far.csv", s.csv)
	table, err := csv.NewReader(strings.NewReader(sh.Start(fmt.Sprint("policy forecast ", forecast, " --data so-far.csv --steps ", steps)).Output())).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var feeds []onnxtest.Tensors
	ours := map[string][]float64{}
	for i, row := range table[1:] {
		feeds = append(feeds, onnxtest.Tensors{"history": onnxtest.Of(s.values, 1, rows, 2), "ahead": onnxtest.Of([]int{i + 1})})
		for j, cell := range row[1:] {
			x, _ := strconv.ParseFloat(cell, 64) // a fault shows as a difference
			name := [...]string{"forecast", "p95"}[j/2]
			if ours[name] = append(ours[name], x); name == "p95" { // which only the relative framing has
				feeds[i]["step_seconds"] = onnxtest.Of([]int{1800})
			}
		}
	}
	outputs := exported(t, sh, export, feeds...)
	for name, want := range ours {
		t.Logf("%s, %s: largest difference %.1e", export, name, onnxtest.Match(t, name, onnxtest.Joined(outputs, name), want, 1))
	}
}

func TestAModelCanGoToStandardOutput(t *testing.T) {
	sh := commandtest.New(t)
	if err := os.CopyFS(sh.Path("run"), os.DirFS("testdata/format1/cartpole")); err != nil {
		t.Fatal(err)
	}
	sh.Start("policy export run").Output()
	if sh.Start("policy export run --out -").Output() != sh.Read("run/policy.onnx") {
		t.Error("standard output is not the model")
	}
}
