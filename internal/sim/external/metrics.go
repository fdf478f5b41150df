package external

import (
	"maps"
	"slices"

	"github.com/troupe/troupe/envs"
)

// HasMetrics reports whether the program may have any.
func (s *Set) HasMetrics() bool { return s.greeting.HasMetrics }

// Metrics implements vecenv.Reporter. MetricsFault says whether it could not.
func (s *Set) Metrics(number int) (metrics []envs.Metric) {
	if !s.greeting.HasMetrics || s.MetricsFault != nil {
		return nil
	}
	answer, err := s.do(request{Do: "metrics", Copies: []int{number}})
	if err != nil {
		s.MetricsFault = err
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(answer.Metrics[0])) {
		metrics = append(metrics, envs.Metric{Name: name, Value: answer.Metrics[0][name]})
	}
	return metrics
}
