package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"text/tabwriter"
)

// print shows the median of each contender's timings. Peaks are one core's FLOP/s before
// each repeat, and are empty if the workload has no arithmetic limit.
func (w workload) print(timings [][]timing, peaks []float64) error {
	var rates []float64
	for _, all := range timings {
		rates = append(rates, medianOf(all, func(t timing) float64 { return t.rate }))
	}
	cores := runtime.GOMAXPROCS(0)
	var limit float64
	if len(peaks) > 0 {
		limit = float64(cores) * median(peaks) / w.flops
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\n%s, median of %d\t%s\t× the first\tof the best\tof the limit\t%s\tpeak MiB\tan actor's\n", w.name, flags.Repeats, w.unit, w.quality)
	for i, all := range timings {
		fmt.Fprintf(table, "%s\t%.0f\t%.2f\t%s\t%s\t%.4g\t%.0f\t%.0f\n", w.contenders[i], rates[i], rates[i]/rates[0],
			share(rates[i], slices.Max(rates)), share(rates[i], limit),
			medianOf(all, func(t timing) float64 { return t.quality }),
			medianOf(all, func(t timing) float64 { return t.mainMiB }),
			medianOf(all, func(t timing) float64 { return t.actorMiB }))
	}
	if limit > 0 {
		fmt.Fprintf(table, "The arithmetic limit is %.0f %s: %d cores × %.0f GFLOP/s, over %.0f kFLOP each.\n", limit, w.unit, cores, median(peaks)/1e9, w.flops/1e3)
	}
	return table.Flush()
}

func share(part, whole float64) string {
	if whole == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f%%", 100*part/whole)
}

func medianOf(timings []timing, figure func(timing) float64) float64 {
	var figures []float64
	for _, t := range timings {
		figures = append(figures, figure(t))
	}
	return median(figures)
}

func median(figures []float64) float64 { return slices.Sorted(slices.Values(figures))[len(figures)/2] }
