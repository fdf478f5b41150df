// Package forecast is the problem of predicting a network slice's demand: the
// clients that hold the series, simulated slices, the classical baselines, and
// how a forecast is scored. It knows nothing of the model or of federation.
package forecast

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/troupe/troupe/internal/data/suspect"
	"github.com/troupe/troupe/internal/encoding/codec"
)

// A Client is one site's series, on a regular grid.
type Client struct {
	Name    string
	Step    time.Duration
	Columns []Column // of one length
	Train   int      // rows before this may be learnt from; the rest are for testing

	Calendar Seasons // of rows that are months, or keep to a working week; otherwise zero

	Starts []int `msgpack:",omitempty"` // the rows before which a long gap was cut out
}

// Stretches returns a client for the training rows between each two gaps that were cut
// out, so that no window need span one. Without such gaps it returns the client itself.
func (c *Client) Stretches() (parts []*Client) {
	if len(c.Starts) == 0 {
		return []*Client{c}
	}
	from := 0
	for _, to := range slices.Concat(c.Starts, []int{c.Train}) {
		to = min(to, c.Train)
		if to <= from {
			break
		}
		part := &Client{Name: c.Name, Step: c.Step, Train: to - from, Calendar: c.Calendar}
		for _, column := range c.Columns {
			part.Columns = append(part.Columns, Column{Name: column.Name, Values: column.Values[from:to]})
		}
		parts = append(parts, part)
		from = to
	}
	return parts
}

// A Column is one series, with NaN where nothing was measured.
type Column struct {
	Name   string
	Values codec.Vector[float64]
}

// MinRows is the fewest measured rows that a client can learn from.
const MinRows = 48

// MaxValue bounds the size of a value that is not suspect.
const MaxValue = 1e30

func tooLarge(x float64) bool { return math.Abs(x) > MaxValue }

// Rows returns the length of the columns.
func (c *Client) Rows() int { return len(c.Columns[0].Values) }

// Names returns those of the columns.
func (c *Client) Names() (names []string) {
	for _, column := range c.Columns {
		names = append(names, column.Name)
	}
	return names
}

// Check returns an error, which names the client, if it cannot be learnt from.
func (c *Client) Check() error {
	for _, column := range c.Columns {
		if slices.ContainsFunc(column.Values, tooLarge) { // which does no harm if it is left out
			column = column.Without(suspect.Rows(column.Values))
		}
		if i := slices.IndexFunc(column.Values, tooLarge); i >= 0 {
			return fmt.Errorf("client %q, column %q: %v is past the limit of %v", c.Name, column.Name, column.Values[i], MaxValue)
		}
	}
	if most := c.Measured(); most < MinRows {
		return fmt.Errorf("client %q has %d rows to train on, and needs at least %d", c.Name, most, MinRows)
	}
	return nil
}

// Measured returns the most training rows that any column has a value in.
func (c *Client) Measured() (most int) {
	for _, column := range c.Columns {
		measured := 0
		for _, x := range column.Values[:c.Train] {
			if !math.IsNaN(x) {
				measured++
			}
		}
		most = max(most, measured)
	}
	return most
}

// Held returns the values with each gap holding the value before it, never a
// later one, and the index of the first that is known.
func (c Column) Held() (values []float64, first int) {
	values = slices.Clone(c.Values)
	for i, x := range values {
		if i == first && math.IsNaN(x) {
			first++
		} else if math.IsNaN(x) {
			values[i] = values[i-1]
		}
	}
	return values, first
}
