package learner

import (
	"cmp"
	"fmt"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// FedAvg is the Method that averages the changes that clients have made, in one
// of the ways of package bigru.
type FedAvg struct {
	Server bigru.Server
	Spent  Spent
}

// Spent is what a federated training has taken.
type Spent struct {
	Windows  int
	Up, Down int // bytes of updates, and of the parameters that they started from
}

// A Contribution is an update as it arrived.
type Contribution struct {
	bigru.Update
	Bytes int
}

// NewFedAvg returns the method with its initial weights.
func NewFedAvg(settings bigru.Settings, seed uint64) *FedAvg {
	return &FedAvg{Server: *bigru.NewServer(settings, seed)}
}

// Params implements Method.
func (f *FedAvg) Params() []byte { return codec.Marshal(f.Server.Weights) }

// State implements Method.
func (f *FedAvg) State() any { return f }

// Read implements Method.
func (f *FedAvg) Read(from Origin, data []byte) (Contribution, error) {
	c := Contribution{Bytes: len(data)}
	if err := codec.Unmarshal(data, &c.Update); err != nil {
		return c, err
	}
	c.Client = cmp.Or(from.Site, c.Client) // a site cannot speak for another
	if err := f.Server.Check(&c.Update); err != nil {
		return c, fmt.Errorf("client %q: %w", c.Client, err)
	}
	return c, nil
}

// Update implements Method. Its metrics say who took part, and with how many rows.
func (f *FedAvg) Update(round int, contributions []Contribution) ([]Metric, error) {
	var updates []bigru.Update
	var rows []Metric
	var loss, windows float64
	for _, c := range contributions {
		updates = append(updates, c.Update)
		rows = append(rows, Metric{Name: "rows:" + c.Client, Value: float64(c.Rows)})
		loss += float64(c.Loss * float64(c.Windows))
		windows += float64(c.Windows)
		f.Spent.Up += c.Bytes
		f.Spent.Down += 4 * len(f.Server.Weights)
	}
	f.Server.Apply(round, updates)
	f.Spent.Windows += int(windows)
	metrics := []Metric{{Name: "steps", Value: float64(f.Spent.Windows)}, {Name: "clients", Value: float64(len(updates))}}
	if windows > 0 {
		metrics = append(metrics, Metric{Name: "loss", Value: loss / windows})
	}
	return append(metrics, rows...), nil
}
