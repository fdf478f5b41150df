package upf

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/check"
	"github.com/troupe/troupe/internal/config"
	"github.com/troupe/troupe/internal/series"
	"github.com/troupe/troupe/internal/task"
)

// traceFlags are a user's record of traffic, and how to read it.
type traceFlags struct {
	File     config.File `name:"trace" placeholder:"FILE" help:"A series to train and test on, in place of the paper's rates."`
	Kind     string      `name:"trace-kind" placeholder:"rate|count|counter|sessions" help:"What a value is: requests a second, requests in its row, a cumulative count, or sessions at once."`
	Peak     *float64    `placeholder:"RATE" help:"Rescale the trace so that its highest rate is this many requests a second."`
	TestFrom string      `placeholder:"T" help:"Time, or row from 0, at which the test traffic starts. Default: after 70%."`
	Replicas string      `placeholder:"COLUMN" help:"A column of the trace with the replicas that really ran, to replay as a baseline."`

	Query          queryFlags `embed:""`
	series.Options `embed:""`
	recorded       upf.Recorded // over the test traffic
}

const trainingShare = 0.7

func (t *traceFlags) checkUnused() error {
	if t.Kind != "" || t.Peak != nil || t.TestFrom+t.Replicas != "" || t.Given() {
		return errors.New("--trace-kind, --peak, --test-from, --replicas and the flags for reading a series need a --trace")
	}
	return nil
}

// read returns the trace as arrival rates, without its outages.
func (t *traceFlags) read(session time.Duration, log hclog.Logger) (training, test upf.Traffic, err error) {
	table, rates, err := t.rates(session)
	if err != nil {
		return training, test, err
	}
	task.Tell(log, task.About(t.File.Name(), table.Notes...)...)
	known := func(rates []float64) []float64 { return slices.DeleteFunc(slices.Clone(rates), math.IsNaN) }
	kept := known(rates)
	if len(kept) < 2 || slices.Max(kept) == 0 {
		return training, test, fmt.Errorf("%s needs at least two rates, not all 0", t.File.Name())
	}
	if cut := len(rates) - len(kept); cut > 1 { // a counter's first row has no rate
		log.Info("cut out the outages, as missing data", "length", span(float64(cut)*table.Step.Seconds()))
	}

	split := int(trainingShare * float64(len(kept)))
	if t.TestFrom != "" {
		row, err := table.Index(t.TestFrom)
		if err != nil {
			return training, test, fmt.Errorf("--test-from: %w", err)
		}
		split = len(known(rates[:row]))
	}
	if t.Replicas != "" {
		if t.recorded, err = t.replay(table, rates, split); err != nil {
			return training, test, err
		}
	}
	scale := 1.0
	if t.Peak != nil {
		if err := check.Above("--peak", *t.Peak, 0, 1e9); err != nil {
			return training, test, err
		}
		scale = *t.Peak / slices.Max(kept)
	}
	scaled := make([]float32, len(kept))
	for i, rate := range kept {
		scaled[i] = float32(scale * rate)
	}
	return upf.Traffic{RowSeconds: table.Step.Seconds(), Rates: scaled[:split]}, upf.Traffic{RowSeconds: table.Step.Seconds(), Rates: scaled[split:]}, nil
}

// replay returns the recorded replicas in the rows that have a rate, from the
// given one of those on.
func (t *traceFlags) replay(traffic *series.Table, rates []float64, from int) (upf.Recorded, error) {
	r, options := upf.Recorded{RowSeconds: traffic.Step.Seconds()}, t.Options
	if t.Peak != nil {
		return r, errors.New("--replicas cannot go with --peak: they were recorded for the traffic as it was")
	}
	options.Columns, options.Combine = []string{t.Replicas}, ""
	table, err := series.Parse(t.File.Name(), t.File.Text, options)
	if err != nil {
		return r, fmt.Errorf("--replicas: %w", err)
	}
	replicas, offset := table.Filled(0), int(traffic.Start.Sub(table.Start)/table.Step)
	for row, rate := range rates {
		if math.IsNaN(rate) {
			continue
		}
		if from--; from >= 0 {
			continue
		}
		at := row + offset
		if table.Step != traffic.Step || at < 0 || at >= len(replicas) || !(replicas[at] >= 0 && replicas[at] <= 1e6) {
			return r, fmt.Errorf("%s, column %q: step %d has traffic, but no count of replicas", t.File.Name(), t.Replicas, row)
		}
		r.Replicas = append(r.Replicas, int(math.Round(replicas[at])))
	}
	return r, nil
}

// rates returns the requests a second in each row, or NaN in an outage.
func (t *traceFlags) rates(session time.Duration) (*series.Table, []float64, error) {
	options := t.Options
	switch t.Kind {
	case "rate", "sessions":
	case "count":
		if options.Interval > 0 { // the counts of rows that are joined add up
			options.Combine = cmp.Or(options.Combine, "sum")
			own := options
			own.Interval = 0
			if table, err := series.Parse(t.File.Name(), t.File.Text, own); err == nil && table.Step > options.Interval {
				return nil, nil, fmt.Errorf("%s counts requests every %v, so --interval cannot be shorter", t.File.Name(), table.Step)
			}
		}
	case "counter":
		options.Combine = cmp.Or(options.Combine, "last")
	case "":
		return nil, nil, errors.New("--trace needs --trace-kind rate, count, counter or sessions, since a unit is never guessed")
	default:
		return nil, nil, fmt.Errorf("--trace-kind must be rate, count, counter or sessions, not %q", t.Kind)
	}
	table, err := series.Parse(t.File.Name(), t.File.Text, options)
	if err != nil {
		return nil, nil, err
	}
	table.Columns = slices.DeleteFunc(table.Columns, func(c series.Column) bool { return len(table.Columns) > 1 && strings.EqualFold(c.Name, t.Replicas) })
	column, err := table.Only()
	if err != nil {
		return nil, nil, err
	}
	values := table.Filled(column)
	if row := slices.IndexFunc(values, func(x float64) bool { return x < 0 }); row >= 0 {
		return nil, nil, fmt.Errorf("%s, column %q: step %d is %v, but traffic cannot be negative", t.File.Name(), table.Columns[column].Name, row, values[row])
	}

	perValue := map[string]float64{"rate": 1, "sessions": session.Seconds()}[t.Kind] // seconds
	if t.Kind == "counter" {
		if values, err = increases(table.Columns[column].Values, values); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", t.File.Name(), err)
		}
	}
	for i := range values {
		values[i] /= cmp.Or(perValue, table.Step.Seconds())
	}
	return table, values, nil
}

// increases turns a cumulative counter into a count for each row. An increase is
// shared among the rows of a short gap. As in Prometheus, a fall is a restart from 0.
func increases(samples, filled []float64) ([]float64, error) {
	counts := slices.Repeat([]float64{math.NaN()}, len(samples))
	last, restarts, pairs := -1, 0, 0
	for i, total := range samples {
		if math.IsNaN(total) {
			continue
		}
		if last >= 0 && !math.IsNaN(filled[i-1]) {
			increase := total - samples[last]
			if pairs++; increase < 0 {
				increase = total
				restarts++
			}
			for row := last + 1; row <= i; row++ {
				counts[row] = increase / float64(i-last)
			}
		}
		last = i
	}
	if restarts > 1 && restarts*10 > pairs {
		return nil, fmt.Errorf("the values fall in %d of %d rows, so they are not a cumulative counter: check --trace-kind", restarts, pairs)
	}
	return counts, nil
}
