// Package report holds results as plain data: tables, which it writes as text, JSON
// and CSV, and pictures, which package page draws. It knows nothing of HTML, or of
// what the figures measure.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// An Estimate is a figure, and half the width of its 95% confidence interval,
// which is NaN if it has none.
type Estimate struct{ Value, Margin float64 }

// Exactly returns a figure without an interval.
func Exactly(value float64) Estimate { return Estimate{Value: value, Margin: math.NaN()} }

// Missing is a figure that does not apply.
var Missing = Exactly(math.NaN())

// Mean returns the mean of independent samples, with Student's interval.
func Mean(samples []float64) Estimate {
	if len(samples) < 2 {
		return Exactly(stat.Mean(samples, nil))
	}
	mean, deviation := stat.MeanStdDev(samples, nil)
	n := float64(len(samples))
	return Estimate{Value: mean, Margin: distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * stat.StdErr(deviation, n)}
}

// MeanOf returns the Mean of one figure of each item.
func MeanOf[T any](items []T, figure func(T) float64) Estimate {
	samples := make([]float64, len(items))
	for i, item := range items {
		samples[i] = figure(item)
	}
	return Mean(samples)
}

// A Column is a metric.
type Column struct {
	Key      string // in JSON
	Title    string
	Meaning  string // in a line, with the unit
	Family   string // what the legend calls it, if it is one of several with the same Meaning
	Decimals int    // or Significant
	Percent  bool   // shown as one; JSON keeps the share
	JSONOnly bool   // it is left out of text and pages
}

// Significant stands for Decimals in a column whose figures may be of any size.
const Significant = -1

// Own is the Method of the row with a user's own answers or controller.
const Own = "yours"

// A Row is one method's figures, in the order of the columns.
type Row struct {
	Method   string
	Figures  []Estimate
	Settings string // what it was tuned to

	Label    string // the method's plain name in a sentence, such as "the reactive rule"
	Meaning  string // what it does, in a line
	Standing string // sentences that set it beside what users run today, and the limit

	Samples [][]float64 `json:"-" msgpack:"-"` // of each measure, if the judge made the row. They are never stored
}

// A Table has the trained model in its first row.
type Table struct {
	Title   string // what was played
	Columns []Column
	Rows    []Row
	Verdict Verdict
	Terms   []Term // methods that the legend explains, beside those of the rows
	Notes   []string

	Heading string // of the rows' names, if they are not methods
	Details *Table // a breakdown, which follows it

	// Swept has figures of the details that a sweep keeps, as further columns. Its first
	// row is the trained model's, and the others go with the rows of the same name.
	Swept *Table

	Privacy *Privacy `msgpack:",omitempty"` // for a task that has clients. The Notes say the same in words
}

// Privacy is how a run protected its clients.
type Privacy struct {
	SecureAggregation bool    `json:"secure_aggregation"`
	Epsilon           float64 `json:"epsilon,omitempty"` // that was spent, if there was differential privacy
	Delta             float64 `json:"delta,omitempty"`
}

// Shown returns the table without the columns that are only for JSON.
func (t *Table) Shown() *Table {
	shown := *t
	shown.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return c.JSONOnly })
	shown.Rows = slices.Clone(t.Rows)
	for i, row := range t.Rows {
		shown.Rows[i].Figures = nil
		for j, c := range t.Columns {
			if !c.JSONOnly {
				shown.Rows[i].Figures = append(shown.Rows[i].Figures, row.Figures[j])
			}
		}
	}
	return &shown
}

// Format writes a figure with its interval.
func (c Column) Format(e Estimate) string {
	scale := 1.0
	unit := ""
	if c.Percent {
		scale = 100
		unit = "%"
	}
	if c.Decimals != Significant && math.Abs(scale*e.Value) < math.Pow10(-c.Decimals)/2 {
		e.Value = 0 // and not -0.00
	}
	switch {
	case math.IsNaN(e.Value):
		return "-"
	case c.Decimals == Significant:
		return fmt.Sprintf("%.4g", e.Value)
	case math.IsNaN(e.Margin):
		return fmt.Sprintf("%.*f%s", c.Decimals, scale*e.Value, unit)
	}
	return fmt.Sprintf("%.*f%s ± %.*f", c.Decimals, scale*e.Value, unit, c.Decimals, scale*e.Margin)
}

// RowHeading stands over the rows' names.
func (t *Table) RowHeading() string { return cmp.Or(t.Heading, "method") }

// MarshalJSON gives a list of {"method", KEY, KEY_ci95, ..., "settings"}.
func (t *Table) MarshalJSON() ([]byte, error) {
	var objects []json.RawMessage
	for _, row := range t.Rows {
		var fields []string
		add := func(key string, value any) {
			if text, err := json.Marshal(value); err == nil { // which leaves out NaN
				fields = append(fields, strconv.Quote(key)+":"+string(text))
			}
		}
		add(t.RowHeading(), row.Method)
		for i, c := range t.Columns {
			add(c.Key, row.Figures[i].Value)
			add(c.Key+"_ci95", row.Figures[i].Margin)
		}
		if row.Settings != "" {
			add("settings", row.Settings)
		}
		objects = append(objects, json.RawMessage("{"+strings.Join(fields, ",")+"}"))
	}
	return json.Marshal(objects)
}
