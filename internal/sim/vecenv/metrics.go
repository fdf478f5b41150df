package vecenv

import "github.com/troupe/troupe/envs"

// A Reporter is a Set whose simulator may have metrics of its own.
type Reporter interface {
	// Metrics is that of envs.Reporter, for a copy that has stepped and has not been reset since.
	Metrics(number int) []envs.Metric
}

// Metrics implements Reporter.
func (l *Local[A]) Metrics(number int) []envs.Metric {
	if reporter, ok := l.copies[number].(envs.Reporter); ok {
		return reporter.Metrics()
	}
	return nil
}
