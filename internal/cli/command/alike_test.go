package command_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/encoding/onnx/onnxtest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/runfolder"
)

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
		serving := arrivals/8 + rng.IntN(8)
		booting := rng.IntN(2)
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
	s := twoColumns{csv: "time,cpu,memory\n"}
	rng := random.New(seed, "series")
	for i := range rows {
		cpu := 1 + 0.5*math.Sin(float64(i)*math.Pi/24) + 0.1*rng.Normal()
		memory := 1 + 0.05*rng.Normal()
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
			ours[name] = append(ours[name], x)
			if name == "p95" { // which only the relative framing has
				feeds[i]["step_seconds"] = onnxtest.Of([]int{1800})
			}
		}
	}
	outputs := exported(t, sh, export, feeds...)
	for name, want := range ours {
		t.Logf("%s, %s: largest difference %.1e", export, name, onnxtest.Match(t, name, onnxtest.Joined(outputs, name), want, 1))
	}
}
