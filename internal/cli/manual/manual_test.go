// Package manual runs the commands that the README and the docs show.
package manual

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/data/demands"
	"github.com/troupe/troupe/internal/data/demands/demandstest"
	"github.com/troupe/troupe/internal/tasks"
	"github.com/troupe/troupe/k8s/autoscale"
)

func TestMain(m *testing.M) {
	if os.Getenv(commandtest.Program) == "policy" {
		tasks.All = append(tasks.All, autoscale.Task)
	}
	commandtest.Main(m, tasks.All...)
}

var follow = flag.Bool("pages", false, "run the commands of every page")

// preamble makes each training brief. A page's own flags come later, and so win.
const preamble = `set -euo pipefail
play() { env "$PLAYS=$1" "$SELF" "${@:2}"; }
actor() { play actor "$@"; }
policy() { if [ "$1" = distil ]; then set -- "$@" --states 2000; fi; play policy "$@"; }
learner() {
  local brief= sweep= last=
  if [ "${1-}" = sweep ]; then sweep=sweep last="--seeds 1"; shift; fi
  case ${1-} in -*) set -- upf "$@" ;; esac
  case $1 in
    upf) brief="--steps 4096 --envs 16 --no-baselines --trace requests.csv --trace-kind count" ;;
    forecast) brief="--rounds 2 --hidden 4 --no-retrain" ;;
    migration) brief="--nodes 5 --chain-count 4 --slots 120 --trials 16 --forecast-rounds 2 --no-ablation" ;;
    placement) brief="--rounds 2 --models 1 --hidden 4 --tests 6 --loads 0" ;;
    embedding) brief="--nodes 12 --steps 400 --streams 2 --length 40 --effort 0.2" ;;
    routing) brief="--trials 0 --packets 20000 --simulations 200" ;;
    cartpole) brief="--steps 16384" ;;
    outside) brief="--steps 1024 --envs 4 --horizon 32 --shards 2 --episodes 2" ;;
  esac
  play learner $sweep "$1" $brief "${@:2}" $last
}
copy() { for name in "${@:2}"; do cp "$1" "$name"; done; }
ln -s "$ROOT"/{bench,examples} .
seq 99 | gzip >matrices.gz
`

const (
	upfRun       = "learner upf --out "
	forecastRun  = "learner forecast --data vm-*.csv --out "
	migrationRun = "learner migration --out "
)

// before makes what a page takes the reader to have, beside the files that write gives every page.
var before = map[string]string{
	"embedding.md":  "learner embedding --out own; copy own/scenario/network.json net.json; copy own/scenario/requests.jsonl sample.jsonl today.jsonl",
	"export.md":     upfRun + "my-run; " + forecastRun + "my-forecast; cp -r my-forecast my-site; " + migrationRun + "my-migration",
	"forecast.md":   forecastRun + "RUN; cp -r RUN my-site",
	"migrate.md":    migrationRun + "run --slots 2100; cd run/scenario; cp network.json ../../other.json; cp chains.jsonl ../../other.jsonl; copy traffic.csv ../../{other,latest}.csv; cd ../..; head -n 2000 latest.csv >history.csv",
	"migration.md":  migrationRun + "own; cd own/scenario; cp network.json ../../net.json; cp * ../..; cd ../..; copy net.json other.json; copy chains.jsonl now.jsonl other.jsonl; copy traffic.csv so-far.csv other.csv",
	"own-method.md": upfRun + "upf; " + migrationRun + "migration; " + forecastRun + "forecast",
	"placement.md":  "learner placement --nodes 8 --out own; copy own/scenario/network.json net.json; copy own/scenario/requests.jsonl sample.jsonl today.jsonl",
	"replay.md":     upfRun + "RUN; cp RUN/policy.safetensors deployed.safetensors",
	"reports.md":    upfRun + "run; cp -r run other-run",
	"routing.md":    "learner routing --nodes 12 --trials 1 --radios 8 --out own; copy own/scenario/network.json mesh.json changed.json other.json; copy own/scenario/flows.jsonl flows.jsonl; copy own/scenario/samples.csv measured.csv",
	"runs.md":       "learner --out RUN",
	"upf.md":        upfRun + "RUN; cp examples/controller/scale.py mine.py",
}

// On one page, RUN is in turn a run of each task.
var whichRun = strings.NewReplacer("eval RUN --controller 'python3 examples", "eval upf --controller 'python3 examples",
	"migrate RUN", "migrate migration", "RUN --answers plan", "migration --answers plan",
	"RUN --data vm-3.csv --backtest >", "forecast --data vm-3.csv --backtest >", "RUN --data vm-3.csv --answers", "forecast --data vm-3.csv --answers")

var (
	block = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	ours  = regexp.MustCompile(`^(time |zcat \S+ \| )?(learner|actor|policy) `)
	// A command that waits for others, needs a program that is not ours or takes minutes
	// has tests of its own. Here its flags are checked, by asking for help after them.
	tooMuch  = regexp.MustCompile(`--(listen|nats|http|prometheus|config-map|gymnasium|revoke)|serve |--nodes 220|/tmp/daily`)
	needsRun = regexp.MustCompile(`^policy (eval|serve|migrate)`) // even for help, or to read its files
	comment  = regexp.MustCompile(`\s+(#.*|&)$`)
)

func script(page string) (commands []string) {
	for _, b := range block.FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(strings.ReplaceAll(b[1], "\\\n", "")) {
			line = strings.TrimPrefix(comment.ReplaceAllString(strings.TrimSpace(line), ""), "bin/")
			switch {
			case !ours.MatchString(line):
				continue
			case tooMuch.MatchString(line) && needsRun.MatchString(line):
				continue
			case tooMuch.MatchString(line):
				line += " --help"
			}
			commands = append(commands, strings.ReplaceAll(whichRun.Replace(line), "/tmp/", "$HOME/"))
		}
	}
	return commands
}

func write(sh *commandtest.Shell) {
	series := func(header string, rows int) string {
		text := header + "\n"
		for row := range rows {
			text += fmt.Sprint(1_700_000_040+60*row, strings.Repeat(fmt.Sprint(",", 900+row%24*20+row*7919%31), strings.Count(header, ",")), "\n")
		}
		return text
	}
	for _, name := range []string{"requests.csv", "traffic.csv"} {
		sh.Write(name, series("time,requests", 120))
	}
	for _, name := range []string{"vm-1.csv", "vm-3.csv", "cpu.csv"} {
		sh.Write(name, series("time,cpu,memory", 300))
	}
	sh.Write("vm.csv", series("time,CPU usage [%],Network received", 50))
	sh.Write("readings.jsonl", `{"serving": 4, "booting": 0, "sessions": 20, "arrivals": 22, "blocked": 0}`)
	sh.Write("mesh.json", `{"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": "a", "target": "b"}]}`)
	sh.Write("Geant2012.graphml", `<graphml><graph edgedefault="undirected"><node id="a"/><node id="b"/><node id="c"/><node id="d"/>
		<edge source="a" target="b"/><edge source="b" target="c"/><edge source="c" target="d"/></graph></graphml>`)
}

// writeMatrices makes up the networks and the sets of matrices that demands.md names.
func writeMatrices(sh *commandtest.Shell) {
	const steps, newerSteps = 120, 10
	net := demandstest.Ring(1000)
	for step := range steps + newerSteps {
		matrix := demandstest.File{Time: time.Date(2004, 3, 1, 0, 15*step, 0, 0, time.UTC), Unit: net.Unit, Nodes: net.Nodes}
		for i, link := range net.Links {
			matrix.Demands = append(matrix.Demands, demands.Demand{Source: link[0], Target: link[1], Mbps: float64(20 + (step+i)%12)})
		}
		net.Demands = matrix.Demands
		if step >= steps {
			sh.Write("newer-matrices/"+matrix.Name()+".xml", matrix.XML())
			continue
		}
		sh.Write("directed-geant-uhlig-15min-over-4months-ALL/"+matrix.Name()+".xml", matrix.XML())
		sh.Write("abilene/"+matrix.Name()+".txt", matrix.Native())
	}
	sh.Write("geant.xml", net.XML())
	sh.Write("abilene.txt", net.Native())
}

func TestTheCommandsOfEachPage(t *testing.T) {
	if !*follow {
		t.Skip("it takes a minute: give -pages")
	}
	for _, program := range []string{"bash", "python3", "gzip"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatal(err)
		}
	}
	root, _ := filepath.Abs("../../..")
	self, _ := os.Executable()
	var total int
	for _, page := range allPages(t) {
		if name := filepath.Base(page); name == "README.md" || name == "tutorial.md" {
			continue // they run as they are written, from a clone
		}
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		commands := script(string(text))
		total += len(commands)
		if commands == nil {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			sh := commandtest.New(t)
			write(sh)
			if filepath.Base(page) == "demands.md" {
				writeMatrices(sh)
			}
			cmd := exec.CommandContext(t.Context(), "bash", "-c", strings.Join(append([]string{preamble, before[filepath.Base(page)], "set -v"}, commands...), "\n"))
			var log strings.Builder
			cmd.Dir = sh.Dir
			cmd.Env = append(os.Environ(), "PLAYS="+commandtest.Program, "SELF="+self, "ROOT="+root, "HOME="+sh.Dir)
			cmd.Stderr = &log
			if err := cmd.Run(); err != nil {
				t.Errorf("%v, after:\n%s", err, log.String()[max(0, log.Len()-600):])
			}
		})
	}
	if total < 60 {
		t.Errorf("only %d commands were found", total)
	}
}
