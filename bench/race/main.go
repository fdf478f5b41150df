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
	"text/tabwriter"

	"github.com/alecthomas/kong"
)

// A workload is one job, and the command lines that do it. The first is the peer.
type workload struct {
	name, unit, quality string
	contenders          []string
	env                 []string
	measure             func(rounds []round) float64 // the quality, from metrics.jsonl, as the peer reports it
}

var workloads = slices.Concat([]workload{{
	name: "ppo", unit: "steps/s", quality: "return", measure: finalReturn,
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
	shape("hidden-50", "--hidden 50", "--hidden 50,50"),
	shape("hidden-100", "--hidden 100", "--hidden 100,100"),
	shape("hidden-256", "--hidden 256 --steps 327680", "--hidden 256,256 --steps 327680"),
	shape("minibatch-32", "--minibatch 32 --steps 327680", "--minibatch 32 --steps 327680"),
	shape("minibatch-8192", "--minibatch 8192", "--minibatch 8192"),
	shape("envs-1024", "--envs 1024 --steps 2621440", "--envs 1024 --steps 2621440"),
	shape("avx2", "", "", "GODEBUG=cpu.avx512f=off", "XLA_FLAGS=--xla_cpu_max_isa=AVX2", "ONEDNN_MAX_CPU_ISA=AVX2"),
})

// shape is the PPO workload with some flags of the peer's and of ours.
func shape(name, theirs, ours string, env ...string) workload {
	return workload{name: name, unit: "steps/s", quality: "return", measure: finalReturn, env: env, contenders: []string{
		"python bench/peers/ppo_jax.py " + theirs, "python bench/peers/ppo_jax.py --devices 2 " + theirs, "learner cartpole --workers 2 " + ours,
	}}
}

var flags struct {
	Workloads []string `arg:"" optional:"" help:"The workloads to time. Default: all."`
	Python    string   `default:"python3" env:"PYTHON" help:"A Python with jax and optax."`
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
	for repeat := range flags.Repeats {
		for i, line := range w.contenders {
			t, err := w.time(w.seeded(line, repeat+1))
			if err != nil {
				return fmt.Errorf("%s: %w", line, err)
			}
			timings[i] = append(timings[i], t)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\n%s, median of %d\t%s\t× the first\t%s\tpeak MiB\tan actor's\n", w.name, flags.Repeats, w.unit, w.quality)
	rate := func(t timing) float64 { return t.rate }
	for i, all := range timings {
		fmt.Fprintf(table, "%s\t%.0f\t%.2f\t%.4g\t%.0f\t%.0f\n", w.contenders[i], median(all, rate), median(all, rate)/median(timings[0], rate),
			median(all, func(t timing) float64 { return t.quality }),
			median(all, func(t timing) float64 { return t.mainMiB }),
			median(all, func(t timing) float64 { return t.actorMiB }))
	}
	return table.Flush()
}

// seeded gives each repeat of PPO a seed of its own, since the return of one seed says little.
func (w workload) seeded(line string, seed int) string {
	if w.quality != "return" {
		return line
	}
	return fmt.Sprint(line, " --seed ", seed)
}

func median(timings []timing, figure func(timing) float64) float64 {
	var figures []float64
	for _, t := range timings {
		figures = append(figures, figure(t))
	}
	slices.Sort(figures)
	return figures[len(figures)/2]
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
		cmd = exec.Command(filepath.Join("bin", "learner"), append(words[1:], "--json", "--out", dir)...)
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
