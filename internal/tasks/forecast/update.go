package forecast

import (
	"cmp"
	"fmt"

	"github.com/troupe/troupe/internal/algo/fedavg"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
	"github.com/troupe/troupe/learner"
)

// averaging is the learner.Method that averages the changes that clients have made, in one
// of the ways of package fedavg.
type averaging struct {
	Server fedavg.Server
	Spent  spending

	settings bigru.Settings
	size     int // of the weights, which Read may not look at
}

// spending is what a federated training has taken.
type spending struct {
	Windows  int
	Up, Down int // bytes of updates, and of the parameters that they started from
}

// A contribution is an update as it arrived.
type contribution struct {
	fedavg.Update
	Bytes int
}

// newAveraging returns the method with its initial weights.
func newAveraging(settings bigru.Settings, seed uint64) *averaging {
	server := bigru.NewServer(settings, seed)
	return &averaging{Server: *server, settings: settings, size: len(server.Weights)}
}

// Params implements learner.Method.
func (f *averaging) Params() []byte { return codec.Marshal(f.Server.Weights) }

// State implements learner.Method.
func (f *averaging) State() any { return f }

// Read implements learner.Method.
func (f *averaging) Read(from learner.Origin, data []byte) (contribution, error) {
	c := contribution{Bytes: len(data)}
	if err := codec.Unmarshal(data, &c.Update); err != nil {
		return c, err
	}
	c.Client = cmp.Or(from.Site, c.Client) // a site cannot speak for another
	if err := f.settings.CheckUpdate(&c.Update, f.size); err != nil {
		return c, fmt.Errorf("client %q: %w", c.Client, err)
	}
	return c, nil
}

// Update implements learner.Method. Its metrics say who took part, and with how many rows.
func (f *averaging) Update(round int, contributions []contribution) ([]learner.Metric, error) {
	var updates []fedavg.Update
	var rows []learner.Metric
	var loss, windows float64
	for _, c := range contributions {
		updates = append(updates, c.Update)
		rows = append(rows, learner.Metric{Name: "rows:" + c.Client, Value: float64(c.Rows)})
		loss += float64(c.Loss * float64(c.Windows))
		windows += float64(c.Windows)
		f.Spent.Up += c.Bytes
		f.Spent.Down += 4 * len(f.Server.Weights)
	}
	f.Server.Apply(f.settings.Rule(round), updates)
	f.Spent.Windows += int(windows)
	metrics := []learner.Metric{{Name: "steps", Value: float64(f.Spent.Windows)}, {Name: "clients", Value: float64(len(updates))}}
	if windows > 0 {
		metrics = append(metrics, learner.Metric{Name: "loss", Value: loss / windows})
	}
	return append(metrics, rows...), nil
}
