package command_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/encoding/onnx/onnxtest"
	"github.com/troupe/troupe/internal/store/runfolder"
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
	"embedding": "--nodes 12 --steps 400 --streams 2 --length 40",
	"routing":   "--nodes 12 --trials 0 --packets 20000",
	"outside":   "--steps 2560 --envs 8 --horizon 32 --shards 4 --hidden 16 --episodes 4 --simulator ./sender",
}

func train(sh *commandtest.Shell, task, flags string) {
	sh.Helper()
	if !*fullExport || task == "outside" { // which has no default simulator
		flags = brief[task] + " " + flags
	}
	sh.Start("learner " + task + " " + flags).Output()
}

func installSender(t *testing.T, sh *commandtest.Shell) {
	example, err := filepath.Abs("../../../examples/simulator/sender.py")
	if err != nil {
		t.Fatal(err)
	}
	sh.Script("sender", fmt.Sprintf("exec %q %q", os.Getenv(onnxtest.Variable), example))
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
			case "placement", "embedding", "routing":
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
				forecastsAlike(t, sh, "run --method model --client "+clients(t, sh, "run")[1], "run --client "+clients(t, sh, "run")[1])
			case "migration":
				actsAlike(t, sh, "run", migration.Shape)
				sh.Start("learner migration --nodes 5 --slots 120 --forecast-rounds 2 --no-ablation --out worth").Output()
				sh.Start("policy export worth").Output()
				learnt, err := runfolder.ReadPolicy(sh.Path("worth"))
				if err != nil {
					t.Fatal(err)
				}
				weights := learnt.Tensor("worth").Data[:len(migration.Worth{}.Changes)]
				var squares float32
				for _, weight := range weights {
					squares += weight * weight
				}
				features := onnxtest.Tensors{"features": onnxtest.Of([]float32(weights), 1, len(weights))}
				onnxtest.Match(t, "a change's worth", onnxtest.RunFile(t, sh.Path("worth/policy.onnx"), features)[0]["worth"], []float32{squares}, 1)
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
		sites := sh.Start("actor --data north.csv south.csv --no-secure-aggregation --out sites" + server)
		sh.Start("learner forecast --clients 2 --no-secure-aggregation --rounds 2 --hidden 8 --no-retrain --out run --framing " + framing + server).Output()
		sites.Output()
		openWithSafetensors(t, sh, "sites/north")
		forecastsAlike(t, sh, "sites/north --method model", "sites/north")
	}
}

func TestExportLosesNothingAndSaysWhatIsWrong(t *testing.T) {
	sh := commandtest.New(t).Copy(".", "testdata/format1")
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
	sh.Start("policy export cartpole --out notes.txt --force").Output()
	if sh.Read("notes.txt") != sh.Read("cartpole/policy.onnx") {
		t.Error("--force did not replace the file")
	}
}

func TestAModelCanGoToStandardOutput(t *testing.T) {
	sh := commandtest.New(t).Copy("run", "testdata/format1/cartpole")
	sh.Start("policy export run").Output()
	if sh.Start("policy export run --out -").Output() != sh.Read("run/policy.onnx") {
		t.Error("standard output is not the model")
	}
}
