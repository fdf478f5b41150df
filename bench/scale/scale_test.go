// Package scale measures how a learner uses many actors, each a real process
// with a simulator that waits. "task scale" runs its benchmarks.
package scale

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/troupe/troupe/bench/waiting"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

var (
	ticket = flag.Duration("ticket", 100*time.Millisecond, "what one ticket waits")
	churn  = flag.Duration("churn", 10*time.Minute, "length of the run with churn")
)

func TestMain(m *testing.M) { commandtest.Main(m, waiting.Task) }

const horizon = 4

// start starts a run with one copy of the simulator in each shard, and returns
// the command that adds an actor.
func start(sh *commandtest.Shell, shards, rounds int, flags string) (*commandtest.Process, string) {
	learner := sh.Start(fmt.Sprintf("learner --json --out run --workers 0 --lag 1 --shards %d --envs %[1]d --horizon %d --steps %d --pause %v %s",
		shards, horizon, shards*horizon*rounds, *ticket/horizon, flags))
	return learner, learner.Says(`actor --nats .*\n`)
}

// rate returns tickets a second, from the first round with every actor present to the last.
func rate(b *testing.B, shards, rounds, quick, slow int) float64 {
	sh := commandtest.New(b)
	learner, actor := start(sh, shards, rounds, "")
	for i := range slow + quick {
		sh.Env = []string{"GOMAXPROCS=1"}
		if i < slow {
			sh.Env = append(sh.Env, waiting.Slowdown+"=10")
		}
		if p := sh.Start(actor); i == 0 && slow > 0 {
			p.Says("joined") // or the run could be well under way without it
		}
	}
	learner.Results()

	type line struct {
		Round, Actors int
		Seconds       float64
	}
	var lines []line
	for text := range strings.Lines(sh.Read("run/metrics.jsonl")) {
		var l line
		if err := json.Unmarshal([]byte(text), &l); err != nil {
			b.Fatal(err)
		}
		lines = append(lines, l)
	}
	i := slices.IndexFunc(lines, func(l line) bool { return l.Actors == quick+slow })
	if i < 0 || i > rounds/2 {
		b.Fatalf("the actors were not all there in time:\n%s", learner.Log())
	}
	first := lines[i]
	last := lines[len(lines)-1]
	return float64(shards*(last.Round-first.Round)) / (last.Seconds - first.Seconds)
}

func BenchmarkRate(b *testing.B) {
	one := rate(b, 64, 3, 1, 0)
	many := rate(b, 64, 300, 64, 0)
	slowed := rate(b, 64, 300, 63, 1)
	most := rate(b, 256, 200, 256, 0)
	fmt.Printf("tickets a second, each a wait of %v\n", *ticket)
	fmt.Printf("  1 actor                    %7.2f\n", one)
	fmt.Printf("  64 actors                  %7.1f  %.1f%% of 64 times one\n", many, 100*many/one/64)
	fmt.Printf("  64, one 10 times as slow   %7.1f  a loss of %.1f%%\n", slowed, 100-100*slowed/many)
	fmt.Printf("  256 actors, 256 shards     %7.1f  %.1f%% of 256 times one\n", most, 100*most/one/256)
}

// BenchmarkChurn replaces one of 16 actors every second, by SIGKILL and SIGTERM
// in turn, and prints the learner's memory ten times.
func BenchmarkChurn(b *testing.B) {
	sh := commandtest.New(b)
	learner, actor := start(sh, 16, 1e9, "--http 127.0.0.1:0")
	url := learner.Says(`http://[\d.:]+`) + "/metrics"
	var actors []*commandtest.Process
	for range 16 {
		actors = append(actors, sh.Start(actor))
	}
	fmt.Println("seconds  rounds  actors  live heap MiB  resident MiB  goroutines")
	seconds := int(churn.Seconds())
	clock := time.Tick(time.Second)
	for second := 1; second <= seconds; second++ {
		<-clock
		_ = actors[0].Process.Signal([]os.Signal{syscall.SIGKILL, syscall.SIGTERM}[second%2])
		_ = actors[0].Wait()
		actors = append(actors[1:], sh.Start(actor))
		if second%max(seconds/10, 1) == 0 {
			m := scrape(b, url)
			fmt.Printf("%7d  %6.0f  %6.0f  %13.1f  %12.1f  %10.0f\n", second, m("troupe_rounds_done"), m("troupe_actors"),
				m("go_memstats_next_gc_bytes")/2/(1<<20), m("process_resident_memory_bytes")/(1<<20), m("go_goroutines")) // the next collection is at twice what is live
		}
	}
}

func scrape(b *testing.B, url string) func(metric string) float64 {
	response, err := http.Get(url)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return func(metric string) float64 {
		value, _ := strconv.ParseFloat(string(regexp.MustCompile(`\n` + metric + ` (\S+)`).FindSubmatch(text)[1]), 64)
		return value
	}
}
