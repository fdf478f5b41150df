package usersim

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// The limits on a simulator's own metrics.
const (
	maxMetrics    = 64
	maxMetricName = 60
)

// takenNames are the keys of a row in JSON, the headings of a sweep's runs.csv, and the table's titles. A
// metric with such a name is shown with "own_" before it, since its simulator may not be the user's to change.
var takenNames = []string{"method", "settings", "return", "length", "steps", "budget_used", "difference", "rank", "seed", "run", "weights_sha256"}

// readMetrics returns a copy of those that a set reports for one of its copies, or an error if a table could not show them.
func readMetrics(set vecenv.Set, number int) ([]envs.Metric, error) {
	reporter, ok := set.(vecenv.Reporter)
	if !ok {
		return nil, nil
	}
	metrics := slices.Clone(reporter.Metrics(number))
	if len(metrics) > maxMetrics {
		return nil, fmt.Errorf("the simulator reports %d metrics, and may have %d", len(metrics), maxMetrics)
	}
	for i, m := range metrics {
		if slices.Contains(takenNames, m.Name) {
			metrics[i].Name = "own_" + m.Name
		}
	}
	for i, m := range metrics {
		switch {
		case m.Name == "" || utf8.RuneCountInString(m.Name) > maxMetricName || report.Printable(m.Name) != m.Name:
			return nil, fmt.Errorf("the simulator's metric %.60q needs a name of 1 to %d printable characters", m.Name, maxMetricName)
		case strings.HasSuffix(m.Name, "_ci95"):
			return nil, fmt.Errorf("the simulator's metric %q has a name that the table uses itself: rename it", m.Name)
		case metricIndex(metrics, m.Name) != i:
			return nil, fmt.Errorf("the simulator reports the metric %q twice", m.Name)
		case math.IsInf(m.Value, 0):
			return nil, fmt.Errorf("the simulator's metric %q is infinite: give NaN for an episode that has no such figure", m.Name)
		}
	}
	return metrics, nil
}

func metricIndex(metrics []envs.Metric, name string) int {
	return slices.IndexFunc(metrics, func(m envs.Metric) bool { return m.Name == name })
}

// metricNames returns those of every episode of every method, in the order that they first came.
func metricNames(methods []played) (names []string, _ error) {
	for _, p := range methods {
		for _, o := range p.outcomes {
			for _, m := range o.metrics {
				if !slices.Contains(names, m.Name) {
					names = append(names, m.Name)
				}
			}
			if len(names) > maxMetrics {
				return nil, fmt.Errorf("the simulator's episodes report more than %d different metrics", maxMetrics)
			}
		}
	}
	return names, nil
}

// metricValues returns a metric's value in each episode that has one.
func (p played) metricValues(name string) (values []float64) {
	for _, o := range p.outcomes {
		i := metricIndex(o.metrics, name)
		if i >= 0 && !math.IsNaN(o.metrics[i].Value) {
			values = append(values, o.metrics[i].Value)
		}
	}
	return values
}

// metric returns the mean of metricValues.
func (p played) metric(name string) report.Estimate {
	values := p.metricValues(name)
	if len(values) == 0 {
		return report.Missing
	}
	return report.Mean(values)
}

// metricColumn has the decimals that the least of the methods' figures needs.
func metricColumn(methods []played, name string) report.Column {
	column := report.Column{Key: name, Title: name, Meaning: "A figure that the simulator reports, in its own unit, as a mean over the episodes."}
	for _, p := range methods {
		column.Decimals = max(column.Decimals, decimalsFor(p.metric(name).Value))
	}
	return column
}

// decimalsFor returns 1, or as many more as show three figures of x.
func decimalsFor(x float64) int {
	decimals := 1
	for size := math.Abs(x); size > 0 && size < 10 && decimals < 9; size *= 10 {
		decimals++
	}
	return decimals
}

// partialMetricNotes names the metrics whose means leave some episodes out.
func partialMetricNotes(methods []played, names []string) []string {
	partial := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.ContainsFunc(methods, func(p played) bool { return len(p.metricValues(name)) < len(p.outcomes) })
	})
	if len(partial) == 0 {
		return nil
	}
	return []string{"Some episodes have no " + strings.Join(partial, " or no ") + ". Such a column is the mean of the episodes that have it."}
}
