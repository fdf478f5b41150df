//go:build unix

package tasks_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/data/paths"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/eval/report"
	migrating "github.com/troupe/troupe/internal/tasks/migration"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/protocol"
)

var large = flag.Bool("limits.large", false, "try the limits that take seconds and gigabytes too")

// A limit is a run that is just within one or more of the manual's limits.
type limit struct {
	name    string
	files   func(sh *commandtest.Shell)
	command string
	library bool

	// The run must learn from so many rounds, in a stage's folder. With none it
	// need only be accepted, which is for limits on gigabytes of memory.
	rounds int
	stage  string
	resume bool // the stage must then be finished, and be opened again
	large  bool

	// past has flags that take the run just past a limit, and part of the refusal.
	past map[string]string
}

func file(name string, text func() string) func(*commandtest.Shell) {
	return func(sh *commandtest.Shell) { sh.Write(name, text()) }
}

// fleet writes so many files, which dataFlag names.
func fleet(files, rows, columns int) func(*commandtest.Shell) {
	return func(sh *commandtest.Shell) {
		text := seriesText(rows, columns, 1)
		for i := range files {
			sh.Write(fmt.Sprint(i, ".csv"), text)
		}
	}
}

func dataFlag(files int) string {
	return " --data " + joined(files, " ", func(i int) string { return fmt.Sprint(i, ".csv") })
}

const (
	widest    = " --hidden 2048,2048,2048,2048,2048,2048,2048,2048"
	tinyFit   = " --hidden 1 --local-windows 1"
	wiredLink = `"delay_ms": 0.1`
	radioLink = `"snr_db": 30, "load": 0.1, "queue": 20, "packets_per_s": 100000`
)

var ppoLimits = []limit{{
	name: "copies", command: "cartpole --envs 65536 --horizon 1 --hidden 1 --epochs 1", rounds: 2,
	past: map[string]string{"--envs 65537": "--envs must be", "--shards 15": "--envs / --shards must be"},
}, {
	name: "shards", command: "cartpole --envs 4096 --shards 4096 --horizon 1 --hidden 1", rounds: 2,
	past: map[string]string{"--shards 4097": "--shards must be"},
}, {
	name: "steps in a round", command: "cartpole --envs 4096 --horizon 4096 --hidden 1 --epochs 1 --dppo", rounds: 1, large: true,
	past: map[string]string{"--horizon 4097": "--envs × --horizon must be"},
}, {
	name: "a shard's result", command: "cartpole --envs 4096 --shards 1 --horizon 2036 --hidden 1 --epochs 1 --minibatch 1048576", rounds: 1, large: true,
	past: map[string]string{"--horizon 2040": "255 MiB: raise --shards, or lower --envs or --horizon", "--minibatch 1048577": "--minibatch must be"},
}, {
	name: "layers", command: "cartpole --envs 1 --horizon 1 --epochs 1" + widest, rounds: 1, large: true,
	past: map[string]string{"--hidden 2049": "--hidden must be", "--hidden 1,1,1,1,1,1,1,1,1": "--hidden must list"},
}, {
	name: "a round's results", command: "cartpole --dppo --hidden 2048,2048 --envs 127 --shards 127",
	past: map[string]string{"--envs 128 --shards 128": "4096 MiB: lower --shards, --envs or --hidden"},
}, {
	name: "a gradient's parts", command: "cartpole --hidden 2048,2048 --horizon 1024 --minibatch 32512",
	past: map[string]string{"--minibatch 32513": "4096 MiB: lower --minibatch or --hidden"},
}, {
	name: "a library's observations and actions", library: true, rounds: 2, large: true,
	command: "--observations 65536 --actions 65536 --envs 2 --horizon 2 --hidden 8",
	past:    map[string]string{"--observations 65537": "observations must be", "--actions 65537": "actions must be"},
}, {
	name: "a library's model", library: true, command: "--observations 16300 --envs 1 --horizon 1 --hidden 2048",
	past: map[string]string{"--observations 16320": "255 MiB: lower --hidden"},
}, {
	name: "a library's state", library: true, command: "--flags 1000 --envs 4096 --shards 1 --horizon 1", rounds: 2, large: true,
}, {
	name: "a library's files", library: true, command: "--table within --envs 1", rounds: 1, large: true,
	files: func(sh *commandtest.Shell) {
		sh.Write("within", strings.Repeat("x", 255<<20-100))
		sh.Write("past", strings.Repeat("x", 255<<20))
	},
	past: map[string]string{"--table past": "255 MiB: give it smaller files"},
}, {
	name: "a program's observations and actions", rounds: 2, large: true,
	command: "outside --simulator ./replays --envs 2 --horizon 2 --hidden 8",
	files:   func(sh *commandtest.Shell) { writeProgram(sh, "replays", 65536, 65536) },
	past:    map[string]string{"--hidden 512": "255 MiB: lower --hidden", "--horizon 1024": "255 MiB: raise --shards"},
}}

var upfLimits = []limit{{
	name: "copies in a shard", command: "upf --envs 4096 --shards 1 --horizon 2", rounds: 2,
	past: map[string]string{"--envs 4097": "--envs / --shards must be", "--horizon 700": "255 MiB: raise --shards"},
}, {
	name: "copies in a shard, for DQN", command: "upf --preset dqn --envs 4096 --shards 1 --horizon 2 --replay 4194304", rounds: 2,
	past: map[string]string{"--replay 4194305": "--replay must be"},
}, {
	name: "readings on their way", command: "upf --metric-delay 1000s --boot 1000s --envs 32 --shards 1 --horizon 1000 --hidden 1", rounds: 2,
	past: map[string]string{"--metric-delay 1001s": "--metric-delay must be", "--envs 4096 --horizon 1": "255 MiB: raise --shards"},
}, {
	name: "pods and sessions", rounds: 2,
	command: "upf --trace flat.csv --trace-kind rate --session-law lognormal --max-pods 10000 --slots 100000 --envs 2 --shards 1 --horizon 1",
	files:   file("flat.csv", func() string { return "time,rate\n" + rowsText(100, 1, func(int) string { return "990000000" }) }),
	past:    map[string]string{"--max-pods 10001": "--max-pods must be", "--slots 100001": "--slots must be", "--peak 1e9 --session 1001s": "past the limit"},
}, {
	name: "rows of a trace", command: "upf --trace long.csv --trace-kind rate --envs 1 --horizon 1", rounds: 2, large: true,
	files: file("long.csv", func() string { return "time,rate\n" + rowsText(10_000_000, 1, func(int) string { return "9" }) }),
}}

var forecastLimits = []limit{{
	name: "slices and days", command: "forecast --slices 10000 --days 366 --sample 2 --score 1", rounds: 1,
	past: map[string]string{
		"--slices 10001": "--slices must be", "--days 367": "--days must be", "--score 1699": "4096 MiB: lower --score or --days",
		"--sample 254": "lower --sample, or add --no-retrain", "--hidden 128": "4096 MiB: lower --hidden, or add --no-personal",
	},
}, {
	name: "pooled rows", command: "forecast --slices 10000 --days 366 --sample 252 --score 1",
}, {
	name: "clients in a round", command: "forecast --slices 4096 --sample 4096 --days 1" + tinyFit, rounds: 1, large: true,
	past: map[string]string{"--sample 4097": "--sample must be", "--hidden 256": "4096 MiB: lower --hidden or --sample"},
}, {
	name: "sites", command: "forecast --clients 4096 --sample 4096",
	past: map[string]string{"--clients 4097": "--clients must be", "--hidden 256": "4096 MiB: lower --hidden or --sample"},
}, {
	name: "a forecast's window and horizon", command: "forecast --slices 1 --window 512 --horizon 4096" + tinyFit, rounds: 2,
	past: map[string]string{"--window 513": "--window must be", "--horizon 4097": "--horizon must be"},
}, {
	name: "a forecast's width", command: "forecast --slices 1 --window 12 --hidden 512 --local-windows 1", rounds: 2, large: true,
	past: map[string]string{"--hidden 513": "--hidden must be"},
}, {
	name: "220 files of 250 columns", command: "forecast" + tinyFit + dataFlag(220), files: fleet(220, 64, 250), rounds: 2, large: true,
}, {
	name: "1,000 files of 30 days", command: "forecast" + tinyFit + dataFlag(1000), files: fleet(1000, 30*288, 4), rounds: 2, large: true,
}, {
	name: "one client's rows", rounds: 2, large: true,
	command: "forecast --framing raw --horizon 1 --test-from 32630" + tinyFit + dataFlag(1), files: fleet(1, 32700, 1024),
	past: map[string]string{"--test-from 32640": "255 MiB: choose fewer --columns"},
}, {
	name: "a plain model", command: "forecast --framing plain --hidden 32 --horizon 1000" + dataFlag(1), files: fleet(1, 64, 1000),
	past: map[string]string{"--hidden 33": "255 MiB: lower --hidden, --horizon"},
}}

var networkLimits = []limit{{
	name: "4,096 requests of 8 VNFs", command: "placement --requests r.jsonl --tests 1", rounds: 2, large: true,
	files: file("r.jsonl", func() string { return requestsText(4096, 8) }),
}, {
	// The worth of capacity is learnt first, for as long as --rounds says.
	name: "placement's network and chains", command: "placement --network net.json --requests r.jsonl --tests 1 --batch 8 --rounds 4", rounds: 2, large: true,
	files: func(sh *commandtest.Shell) {
		sh.Write("net.json", networkText(1000, 5000, wiredLink))
		sh.Write("nodes.json", networkText(1001, 5000, wiredLink))
		sh.Write("links.json", networkText(1000, 5001, wiredLink))
		sh.Write("r.jsonl", requestsText(4096, 32))
		sh.Write("vnfs.jsonl", requestsText(1, 33))
	},
	past: map[string]string{"--network nodes.json": "1000", "--network links.json": "5000", "--requests vnfs.jsonl": "32"},
}, {
	name: "requests", command: "placement --requests r.jsonl --tests 0", rounds: 2, large: true,
	files: func(sh *commandtest.Shell) {
		sh.Write("r.jsonl", requestsText(200_000, 1))
		sh.Write("more.jsonl", requestsText(200_001, 1))
	},
	past: map[string]string{"--requests more.jsonl": "200000"},
}, {
	name: "placement's models", command: "placement --models 16 --hidden 256 --shards 1 --batch 1 --tries 2 --tests 1", rounds: 2, large: true,
	past: map[string]string{"--models 17": "--models must be", "--hidden 257": "--hidden must be", "--shards 128 --batch 128": "4096 MiB: lower --shards"},
}, {
	name: "placement's shards", command: "placement --models 16 --shards 1024 --batch 1024 --tries 1 --hidden 1 --shortest 1 --longest 1 --tests 1", rounds: 1, large: true,
	past: map[string]string{"--shards 1025 --batch 1025": "--shards must be", "--tries 257": "--tries must be", "--batch 65537": "--batch must be"},
}, {
	name: "placement's tries", command: "placement --models 1 --shards 1 --batch 1 --tries 256 --samples 4096 --tests 1", rounds: 2, large: true,
	past: map[string]string{"--samples 4097": "--samples must be"},
}, {
	name: "embedding's graphs and resources", stage: "hand-set", rounds: 1, large: true,
	command: "embedding --network net.json --requests r.jsonl --steps 1 --streams 1 --length 1",
	files: func(sh *commandtest.Shell) {
		sh.Write("net.json", hostText(32))
		sh.Write("resources.json", hostText(33))
		sh.Write("r.jsonl", graphsText(1, 32, 512))
		sh.Write("vnfs.jsonl", graphsText(1, 33, 1))
		sh.Write("links.jsonl", graphsText(1, 32, 513))
	},
	past: map[string]string{"--network resources.json": "limit of 32", "--requests vnfs.jsonl": "1 to 32", "--requests links.jsonl": "limit of 512"},
}, {
	name: "embedding's network and requests", large: true,
	command: "embedding --network net.json --requests r.jsonl --streams 1 --length 200000",
	files: func(sh *commandtest.Shell) {
		sh.Write("net.json", networkText(1000, 60_000, wiredLink))
		sh.Write("nodes.json", networkText(1001, 5000, wiredLink))
		sh.Write("links.json", networkText(1000, 60_001, wiredLink))
		sh.Write("r.jsonl", graphsText(200_000, 1, 0))
		sh.Write("more.jsonl", graphsText(200_001, 1, 0))
	},
	past: map[string]string{
		"--network nodes.json": "1000", "--network links.json": "60000", "--requests more.jsonl": "200000", "--streams 2": "--streams × --length must be",
	},
}, {
	name: "migration's network, chains and slots", stage: "forecaster", rounds: 2, large: true,
	command: "migration --network net.json --chains c.jsonl --slots 1000 --forecast-hidden 1 --forecast-local-windows 1",
	files: func(sh *commandtest.Shell) {
		sh.Write("net.json", networkText(1000, 5000, wiredLink))
		sh.Write("c.jsonl", chainsText(2000, 5, 1000))
		sh.Write("chains.jsonl", chainsText(2001, 1, 1000))
		sh.Write("vnfs.jsonl", chainsText(313, 32, 1000))
	},
	past: map[string]string{
		"--slots 1001": "2000000", "--chains chains.jsonl": "2000", "--chains vnfs.jsonl": "10000",
		"--envs 200 --shards 1": "4096 MiB: raise --shards, or lower --envs", "--forecast-hidden 512": "lower --forecast-hidden",
	},
}, {
	name: "migration's copies", command: smallMigration + "1 --envs 4096 --shards 1 --horizon 1", rounds: 2, large: true,
}, {
	name: "simulations", command: "routing --nodes 8 --simulations 20000 --packets 10000 --shards 1024 --trials 0", stage: "links", rounds: 20, resume: true, large: true,
	past: map[string]string{"--simulations 20001": "--simulations must be", "--shards 1025": "--shards must be"},
}, {
	name: "routing's nodes and flows", command: "routing --network net.json --flows f.jsonl --simulations 200 --packets 10000", rounds: 2, large: true,
	files: func(sh *commandtest.Shell) {
		sh.Write("net.json", networkText(2000, 5000, radioLink))
		sh.Write("nodes.json", networkText(2001, 4000, radioLink))
		sh.Write("work.json", networkText(2000, 5001, radioLink))
		sh.Write("f.jsonl", flowsText(5000, 2000))
		sh.Write("more.jsonl", flowsText(5001, 2000))
	},
	past: map[string]string{"--network nodes.json": "2000", "--network work.json": "10000000", "--flows more.jsonl": "5000"},
}, {
	name: "routing's links", command: "routing --network net.json --simulations 200 --packets 10000", rounds: 2, large: true,
	files: file("net.json", func() string { return networkText(270, 36_000, radioLink) }),
}}

func TestWithinALimitWorksAndPastItIsRefused(t *testing.T) {
	for _, l := range slices.Concat(ppoLimits, upfLimits, forecastLimits, networkLimits) {
		t.Run(l.name, func(t *testing.T) {
			if l.large && !*large {
				t.Skip("it needs -limits.large")
			}
			sh := commandtest.New(t)
			if l.library {
				sh.Env = []string{asLibrary + "=1"}
			}
			if l.files != nil {
				l.files(sh)
			}
			l.tryPast(sh)
			l.tryWithin(sh)
		})
	}
}

func (l limit) tryPast(sh *commandtest.Shell) {
	for flags, refusal := range l.past {
		learner := sh.Start("learner " + overridden(l.command, flags) + " --out refused")
		learner.Says(`starting|learner: .*\n`)
		learner.Kill()
		if log := learner.Log(); !strings.HasPrefix(log, "learner: ") || !strings.Contains(log, refusal) {
			sh.Errorf("with %s it said %.300q, and not %q", flags, log, refusal)
		}
		if os.Rename(sh.Path("refused"), sh.Path("made with "+flags)) == nil {
			sh.Errorf("with %s, the run folder was made", flags)
		}
	}
}

// overridden returns a command line with some flags, each of which has one value, in place of its own.
func overridden(command, flags string) string {
	words := strings.Fields(command)
	var kept []string
	for i := 0; i < len(words); i++ {
		if strings.HasPrefix(words[i], "--") && strings.Contains(flags, words[i]+" ") {
			i++
		} else {
			kept = append(kept, words[i])
		}
	}
	return strings.Join(append(kept, flags), " ")
}

func (l limit) tryWithin(sh *commandtest.Shell) {
	learner := sh.Start("learner " + l.command + " --workers 1 --out run")
	learner.Says("starting")
	folder := "run/" + cmp.Or(l.stage, ".")
	sh.Await("rounds", func() bool { return sh.Rounds(folder) >= l.rounds || failed(learner) })
	if l.resume {
		learner.Output()
		learner = sh.Start("learner resume run --workers 1")
		learner.Output()
	}
	learner.Kill()
	if log := learner.Log(); failed(learner) || strings.Contains(log, "[WARN]") {
		sh.Errorf("it logged:\n%s", log[max(0, len(log)-1000):])
	}
}

// A sweep keeps each run's table, which has a line for every series that was scored.
func TestATableOfManySeriesIsKept(t *testing.T) {
	const series, methods = 220 * 250, 8
	row := report.Row{Method: "client/column", Figures: slices.Repeat([]report.Estimate{report.Exactly(1)}, methods)}
	details := &report.Table{Rows: slices.Repeat([]report.Row{row}, series)}
	var got report.SweepRun
	if err := codec.Unmarshal(codec.Marshal(report.SweepRun{Table: &report.Table{Details: details}}), &got); err != nil {
		t.Fatal(err)
	}
	if len(got.Table.Details.Rows) != series {
		t.Errorf("%d lines came back", len(got.Table.Details.Rows))
	}
}

// A run would tune its baselines for many minutes before this job, so the test makes the job itself.
func TestMigrationsSimulatorsAtTheLimits(t *testing.T) {
	if !*large {
		t.Skip("it needs -limits.large")
	}
	const nodes, links, chains, chainVNFs, slots = 1000, 5000, 2000, 5, 1000
	problem := migration.Problem{Settings: migration.Settings{MaxViolated: 0.01}}
	for i := range nodes {
		problem.Nodes = append(problem.Nodes, migration.Node{ID: fmt.Sprint(i), CPU: 100, Memory: 100, Speed: 1, IdleWatts: 1, PeakWatts: 2})
	}
	for i := range links {
		edge := paths.Edge{A: i % nodes, B: (i + 1 + i/nodes) % nodes, DelayMS: 0.1}
		problem.Links = append(problem.Links, migration.Link{Edge: edge, Mbps: 1000})
	}
	for i := range chains {
		node := i % nodes
		problem.Chains = append(problem.Chains, migration.Chain{
			ID: fmt.Sprint(i), Ingress: node, Egress: node, MaxDelayMS: 30,
			VNFs:  slices.Repeat([]migration.VNF{{CPUPerMbps: 1, Memory: 1}}, chainVNFs),
			Hosts: slices.Repeat([]int{node}, chainVNFs),
		})
	}
	traffic := migration.Traffic{Chains: chains, Mbps: slices.Repeat([]float64{6}, slots*chains)}
	outlook := migration.Persistence(traffic, 0)
	settings := ppo.Settings{
		Steps: 1, Envs: 1, Horizon: 1, Shards: 1, Hidden: []int{8}, Epochs: 1, Minibatch: 1,
		LearningRate: 0.1, Clip: 0.1, MaxGradNorm: 1, GlobalStep: 1,
	}

	spec := codec.Marshal(&task.PPOSpec[*migration.Simulator]{
		Simulator: &migration.Simulator{Replay: migration.Replay{Problem: problem, Traffic: traffic, Outlook: outlook}},
		Settings:  settings,
	})
	if len(spec) > protocol.MaxPayloadBytes {
		t.Fatalf("the job takes %d bytes", len(spec))
	}
	for _, kind := range []string{"migration", "migration-paper"} { // whose spec differs only in small settings
		worker, err := migrating.Task.Workers[kind](spec)
		if err != nil {
			t.Fatal(err)
		}
		ticket, params := worker.Known()
		for range 2 {
			result, err := worker.Do(ticket, params)
			if err != nil {
				t.Fatal(kind, err)
			}
			ticket.Snapshot = result.Snapshot
		}
	}
}
