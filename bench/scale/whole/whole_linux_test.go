// Package whole measures a whole run of the main job, from its start to its report, with
// more actors than the machine has cores. "task scale" runs it.
package whole

import (
	"cmp"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/troupe/troupe/bench/waiting"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/tasks/upf"
)

var kept = flag.String("tape", "", "an empty folder in which to keep the tickets, or one that has them from an earlier run of this build")

func TestMain(m *testing.M) { commandtest.Main(m, waiting.Taped(upf.Task)) }

// BenchmarkWholeRun does the run's tickets once. In the runs that it times, each actor waits for as long as a ticket took.
func BenchmarkWholeRun(b *testing.B) {
	tape := cmp.Or(*kept, b.TempDir())
	var weights string
	run := func(actors int) (took, cpu time.Duration) {
		sh := commandtest.New(b)
		sh.Env = []string{waiting.Tape + "=" + tape}
		start := time.Now()
		learner := sh.Start(fmt.Sprint("learner --json --out run --workers ", actors))
		got := learner.Results().Weights
		weights = cmp.Or(weights, got)
		if got != weights {
			b.Fatalf("%d actors give other weights", actors)
		}
		return time.Since(start), learner.ProcessState.UserTime() + learner.ProcessState.SystemTime()
	}
	run(2)
	tickets, inTickets, err := waiting.Recorded(tape)
	if err != nil {
		b.Fatal(err)
	}
	one, _ := run(1)
	many, outside := run(16)
	fmt.Printf("a whole run has %d tickets, which take %.1f s of CPU time\n", tickets, inTickets.Seconds())
	fmt.Printf("  1 waiting actor     %5.2f s\n", one.Seconds())
	fmt.Printf("  16 waiting actors   %5.2f s, %.1f times as fast\n", many.Seconds(), one.Seconds()/many.Seconds())
	fmt.Printf("  With 16, all else takes %.1f s of CPU time, so %.1f%% is in tickets\n", outside.Seconds(), 100*inTickets.Seconds()/(inTickets+outside).Seconds())
}
