package upf

import (
	"math"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/task"
)

func stored(t testing.TB) (*scenario, *policyfile.File) {
	s := new(scenario)
	file, err := runfolder.ReadPolicy("../../cli/command/testdata/format1/upf.safetensors")
	if err == nil {
		_, err = kong.Must(s).Parse(nil)
	}
	if err == nil {
		err = s.Prepare(task.Seeds{ScenarioSeed: 1}, hclog.NewNullLogger())
	}
	if err != nil {
		t.Fatal(err)
	}
	return s, file
}

func TestThePicturesAreOfTheTablesFirstPlay(t *testing.T) {
	s, file := stored(t)
	s.test = upf.Traffic{RowSeconds: 288, Rates: []float32{100, 300}}
	pictures, err := s.Illustrate(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	if load := pictures[0].Chart.Series[0]; load.Y[0] != 100 || load.Y[3] != 300 || load.X[3] != 576 {
		t.Error(load)
	}
	trained, _ := load(file)
	trial := upf.Evaluation(&s.Pool, s.test, s.seed)
	trial.Plays = 1
	for i, m := range trained.methods {
		want := trial.Play(t.Context(), func() upf.Controller { return m.controller(&s.Pool) })[0]
		pods := pictures[1].Chart.Series[i]
		blocking := pictures[2].Chart.Series[i]
		var meanPods, blocked float64
		for _, y := range pods.Y[:podStretches] {
			meanPods += y / podStretches
		}
		for k, y := range blocking.Y[:blockingStretches] { // the second half has three times the requests
			blocked += y * float64(1+2*(2*k/blockingStretches)) / (2 * blockingStretches)
		}
		// The table's pods include those that are draining.
		if pods.Name != m.name || !(math.Abs(meanPods/want.Pods()-0.97) <= 0.04) || !(math.Abs(blocked-want.Blocking()) <= 0.05*want.Blocking()) {
			t.Errorf("%s: %v pods and %v blocked in the pictures, and %v and %v in the play", m.name, meanPods, blocked, want.Pods(), want.Blocking())
		}
	}
}

func BenchmarkIllustrate(b *testing.B) {
	s, file := stored(b)
	for b.Loop() {
		if _, err := s.Illustrate(b.Context(), file); err != nil {
			b.Fatal(err)
		}
	}
}
