// Command interfaces times every task through its commands, over HTTP and through
// the library, on a job of the usual size and on one ten times as large. Run it from
// the repository's root, with "task bench:interfaces".
//
// Times include start-up. Growth is the second over the first, over how much the job
// grew, so above 1 the cost grows faster than the job. The floor is what the large
// job would take if it were only text: starting the program, and having the standard
// library parse all that it reads and prints. For HTTP it is an empty request.
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/alecthomas/kong"
)

var flags struct {
	Groups []string `arg:"" optional:"" help:"The tasks to time, or files or library. Default: all."`
	Bin    string   `default:"bin" type:"path" help:"The folder of learner, policy and the example multipath."`
}

// A timing is of one job. Its floor is 0 if the job is not mostly text.
type timing struct{ took, floor time.Duration }

func main() {
	log.SetFlags(0)
	kong.Parse(&flags)
	dir, err := os.MkdirTemp("", "interfaces")
	if err != nil {
		log.Fatal(err)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	for _, g := range groups {
		if err == nil && (len(flags.Groups) == 0 || slices.Contains(flags.Groups, g.name)) {
			fmt.Fprintf(table, "\n%s\tusual, ms\ttenfold, ms\tgrowth\t× the floor\n", g.name)
			err = cmp.Or(g.time(table, filepath.Join(dir, g.name)), table.Flush())
		}
	}
	if err := cmp.Or(err, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

func (g group) time(table *tabwriter.Writer, dir string) error {
	datasets := []dataset{{dir: filepath.Join(dir, "usual"), size: 1}, {dir: filepath.Join(dir, "tenfold"), size: 10}}
	for _, d := range datasets {
		if err := d.furnish(g.inputs); err != nil {
			return err
		}
	}
	for _, u := range g.uses {
		var timings []timing
		for _, d := range datasets {
			t, err := median(d, u.job)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", g.name, u.name, err)
			}
			timings = append(timings, t)
		}
		usual := timings[0].took.Seconds()
		tenfold := timings[1].took.Seconds()
		fmt.Fprintf(table, "%s\t%s\t%s\t%.2f\t", u.name, milliseconds(usual), milliseconds(tenfold), tenfold/usual/cmp.Or(u.growth, 10))
		if floor := timings[1].floor.Seconds(); floor > 0 {
			fmt.Fprintf(table, "%.1f", tenfold/floor)
		}
		fmt.Fprintln(table)
	}
	return nil
}

// median does a job five times, or as often as it can start within two seconds.
func median(d dataset, do job) (timing, error) {
	var timings []timing
	for start := time.Now(); len(timings) < 5 && time.Since(start) < 2*time.Second; {
		t, err := do(d)
		if err != nil {
			return t, err
		}
		timings = append(timings, t)
	}
	slices.SortFunc(timings, func(a, b timing) int { return cmp.Compare(a.took, b.took) })
	return timings[len(timings)/2], nil
}

func milliseconds(seconds float64) string {
	if seconds < 0.01 {
		return fmt.Sprintf("%.2g", 1000*seconds)
	}
	return fmt.Sprintf("%.0f", 1000*seconds)
}
