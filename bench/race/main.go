// Command race times Troupe beside its peers. It runs each contender in turn,
// several times over, since on a noisy machine only ratios from one sitting mean
// anything. Run it from the repository's root, with "task bench:peers".
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// A workload is one job, and the command lines that do it. The first is the peer.
type workload struct {
	name, unit, quality string
	contenders          []string
	env                 []string
	flops               float64                      // of one unit, where it is to be set against the arithmetic limit
	measure             func(rounds []round) float64 // the quality, from metrics.jsonl, as the peer reports it
}

var workloads = slices.Concat([]workload{{
	name: "ppo", unit: "steps/s", quality: "return", measure: finalReturn, flops: stepFlops(64),
	contenders: []string{
		"python bench/peers/ppo_jax.py",
		"python bench/peers/ppo_jax.py --devices 2",
		"learner cartpole --workers 1",
		"learner cartpole --workers 2",
		"learner cartpole --workers 16",
	},
}, {
	name: "gru", unit: "windows/s", quality: "loss of round 9", measure: func(rounds []round) float64 { return rounds[8].Loss },
	contenders: []string{
		"python bench/peers/gru_jax.py",
		"python bench/peers/gru_jax.py --clients vmap",
		"learner forecast --preset benchmark --workers 2",
		"learner forecast --preset benchmark --workers 16",
	},
}}, []workload{
	shape("hidden-50", stepFlops(50), "--hidden 50", "--hidden 50,50"),
	shape("hidden-100", stepFlops(100), "--hidden 100", "--hidden 100,100"),
	shape("hidden-256", stepFlops(256), "--hidden 256 --steps 327680", "--hidden 256,256 --steps 327680"),
	shape("minibatch-32", stepFlops(64), "--minibatch 32 --steps 327680", "--minibatch 32 --steps 327680"),
	shape("minibatch-8192", stepFlops(64), "--minibatch 8192", "--minibatch 8192"),
	shape("envs-1024", stepFlops(64), "--envs 1024 --steps 2621440", "--envs 1024 --steps 2621440"),
	shape("avx2", 0, "", "", "GODEBUG=cpu.avx512f=off", "XLA_FLAGS=--xla_cpu_max_isa=AVX2", "ONEDNN_MAX_CPU_ISA=AVX2"),
})

// shape is the PPO workload with some flags of the peer's and of ours.
func shape(name string, flops float64, theirs, ours string, env ...string) workload {
	return workload{name: name, unit: "steps/s", quality: "return", measure: finalReturn, env: env, flops: flops, contenders: []string{
		"python bench/peers/ppo_jax.py " + theirs, "python bench/peers/ppo_jax.py --devices 2 " + theirs, "learner cartpole --workers 2 " + ours,
	}}
}

var flags struct {
	Workloads []string `arg:"" optional:"" help:"The workloads to time. Default: all."`
	Python    string   `default:"python3" env:"PYTHON" help:"A Python with jax and optax."`
	Bin       string   `default:"bin" help:"The folder that has the program learner."`
	Repeats   int      `default:"5" help:"Runs of each contender."`
}

type timing struct{ rate, quality, mainMiB, actorMiB float64 }

func main() {
	log.SetFlags(0)
	kong.Parse(&flags)
	for _, w := range workloads {
		if len(flags.Workloads) == 0 || slices.Contains(flags.Workloads, w.name) {
			if err := w.race(); err != nil {
				log.Fatal(err)
			}
		}
	}
}

func (w workload) race() error {
	timings := make([][]timing, len(w.contenders))
	var peaks []float64
	for repeat := range flags.Repeats {
		if w.flops > 0 {
			peaks = append(peaks, peakFlops())
		}
		for i, line := range w.contenders {
			t, err := w.time(w.seeded(line, repeat+1))
			if err != nil {
				return fmt.Errorf("%s: %w", line, err)
			}
			timings[i] = append(timings[i], t)
		}
	}
	return w.print(timings, peaks)
}

// seeded gives each repeat of PPO a seed of its own, since the return of one seed says little.
func (w workload) seeded(line string, seed int) string {
	if w.quality != "return" {
		return line
	}
	return fmt.Sprint(line, " --seed ", seed)
}

func (w workload) time(line string) (t timing, err error) {
	dir, err := os.MkdirTemp("", "race")
	if err != nil {
		return t, err
	}
	defer os.RemoveAll(dir)
	words := strings.Fields(line)
	cmd := exec.Command(flags.Python, words[1:]...)
	if words[0] == "learner" {
		cmd = exec.Command(filepath.Join(flags.Bin, "learner"), append(words[1:], "--json", "--out", dir)...)
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Env = append(os.Environ(), w.env...)
	if t.mainMiB, t.actorMiB, err = runWatchingMemory(cmd); err != nil {
		return t, fmt.Errorf("%w\n%s", err, &stderr)
	}

	var printed struct {
		Steps, Seconds float64
		StepsPerS      float64 `json:"steps_per_s"`
		MeanReturn     float64 `json:"mean_return"`
		WindowsPerS    float64 `json:"windows_per_s"`
		LastLoss       float64 `json:"last_loss"`
	}
	if err := json.Unmarshal(stdout.Bytes(), &printed); err != nil {
		return t, err
	}
	if words[0] != "learner" {
		t.rate = cmp.Or(printed.StepsPerS, printed.WindowsPerS)
		t.quality = cmp.Or(printed.MeanReturn, printed.LastLoss)
		return t, nil
	}
	text, err := os.ReadFile(filepath.Join(dir, "metrics.jsonl"))
	if err != nil {
		return t, err
	}
	var rounds []round
	for line := range bytes.Lines(text) {
		rounds = append(rounds, round{})
		if json.Unmarshal(line, &rounds[len(rounds)-1]) != nil {
			return t, fmt.Errorf("metrics.jsonl has the line %q", line)
		}
	}
	t.rate = printed.Steps / printed.Seconds
	t.quality = w.measure(rounds)
	return t, nil
}

type round struct{ Return, Episodes, Loss float64 }

// finalReturn is the mean return of the episodes in the last ten rounds of training.
func finalReturn(rounds []round) float64 {
	var sum, episodes float64
	for _, r := range rounds[max(0, len(rounds)-10):] {
		sum += r.Return * r.Episodes
		episodes += r.Episodes
	}
	return sum / episodes
}
