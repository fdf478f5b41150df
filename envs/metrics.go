package envs

// A Metric is a figure of one episode in the simulator's own terms, such as its mean delay.
type Metric struct {
	Name  string  // of its column in the table, and its key in JSON, such as "delay_ms"
	Value float64 // or NaN, if the episode has none
}

// A Reporter is an Env with metrics of its own. Each becomes a column of the table,
// which has its mean over the episodes. They have no part in training.
type Reporter interface {
	// Metrics gives those of the episode so far, and is called when it ends or is cut short.
	// It changes nothing, and the sums that it needs belong in the State.
	Metrics() []Metric
}
