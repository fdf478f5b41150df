package linkfit

import (
	"slices"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/data/suspect"
)

// Suspects returns the indices, in order, of the measured samples that are unlike the
// others. One such sample could decide a fit by least squares.
//
// Samples of different loads and queues are compared by figures that are about 1 for any
// queue: the delay over a typical one, and what is delivered over what could be. The count
// of packets is a sample's weight, so it matters only if it is too high.
func Suspects(samples []routing.Sample) []int {
	span := Span(samples)
	delays := make([]float64, len(samples))
	deliveries := make([]float64, len(samples))
	packets := make([]float64, len(samples))
	for i, s := range samples {
		delays[i] = s.Delay / locate(span, s.Load, s.Queue).typical()
		deliveries[i] = (1 - s.Blocking) * max(s.Load, 1)
		packets[i] = s.Packets
	}
	middle := slices.Sorted(slices.Values(packets))[len(packets)/2]
	heavy := slices.DeleteFunc(suspect.Rows(packets), func(i int) bool { return packets[i] < middle })
	all := slices.Concat(suspect.Rows(delays), suspect.Rows(deliveries), heavy)
	slices.Sort(all)
	return slices.Compact(all)
}
