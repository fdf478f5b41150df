package forecast

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// server implements task.Server.
type server struct {
	Client string `placeholder:"NAME" help:"Whose fine-tuned weights serve a request that names no client. Default: the run's only client, or else the shared weights."`
	choice `embed:""`
}

type request struct {
	Columns  []samples `json:"columns" help:"The series so far, each a name and its values, oldest first, with null for a gap."`
	StepS    *float64  `json:"step_s,omitzero" range:"0.001,1e8" help:"Seconds between rows, if they are evenly spaced."`
	Start    string    `json:"start,omitzero" help:"Time of the first row, in RFC 3339. Without it, times are seconds from that row."`
	Times    []string  `json:"times,omitzero" help:"In place of step_s and start, each row's time as a file has it. Rows may then be months, working days or local days."`
	TimeZone string    `json:"time_zone,omitzero" help:"Zone of the times, such as Europe/Rome. Default: that of their offsets, or UTC."`
	Steps    *int      `json:"steps,omitzero" range:"1,1024" help:"How many steps ahead. Default: 1."`
	Client   string    `json:"client,omitzero" help:"Whose fine-tuned weights to use."`
}

// samples are some rows of a column.
type samples struct {
	Name   string     `json:"name"`
	Values []*float64 `json:"values" range:"-1e30,1e30"`
}

func samplesOf(name string, values []float64) samples {
	s := samples{Name: name, Values: make([]*float64, len(values))}
	for i := range values {
		if !math.IsNaN(values[i]) {
			s.Values[i] = &values[i]
		}
	}
	return s
}

// A record is a line of the CSV that "policy forecast" prints, by its header.
type record map[string]json.RawMessage

type reply struct {
	Rows  []record `json:"rows"`
	Notes []string `json:"notes,omitzero" help:"The suspect values that were left out, and why a column has null for a forecast."`
}

// Limits on a request, which bound the work that it can ask for.
const (
	maxServedColumns = 256
	maxServedSpan    = 200 * 365 * 24 * time.Hour
)

func (s *server) Endpoints(run string, file *policyfile.File, _ hclog.Logger) ([]serve.Endpoint, error) {
	policy, err := load(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", run, err)
	}
	if err := s.settle(policy); err != nil {
		return nil, err
	}
	f := policy.Forecaster
	if _, err := identify(f, s.Client, ""); err != nil {
		return nil, err
	}
	example := request{StepS: new(300.0), Start: "2024-01-01T00:00:00Z", Steps: new(1), Client: s.Client}
	names := []string{"cpu"}
	if f.Architecture.Framing != "relative" && len(f.Members) > 0 { // which serves only what it was trained for
		m := cmp.Or(f.Member(s.Client), &f.Members[0])
		example.Client = m.Name
		names = m.Columns
	}
	for _, name := range names {
		example.Columns = append(example.Columns, samplesOf(name, []float64{41.5, 43, math.NaN(), 47.2}))
	}
	ahead := func(ctx context.Context, r *request) (reply, error) { return s.ahead(ctx, f, r) }
	return []serve.Endpoint{serve.Post("/forecast", "Forecast a series' next rows: each column's median, and its 95% quantile as NAME_p95.", example, ahead)}, nil
}

func (s *server) ahead(ctx context.Context, f *bigru.Forecaster, r *request) (a reply, err error) {
	c, grid, err := r.client()
	if err != nil {
		return a, err
	}
	p := predict{Steps: *cmp.Or(r.Steps, new(1)), choice: s.choice}
	if c.Name, err = identify(f, cmp.Or(r.Client, s.Client), ""); err != nil {
		return a, strictjson.Errorf("client", "is unknown: %v", err)
	}
	if horizon := f.Architecture.Horizon; p.Steps > horizon && (s.standsIn || s.classic() == nil) {
		return a, strictjson.Errorf("steps", "must be from 1 to %d, the --horizon that the model was trained with, not %d", horizon, p.Steps)
	}
	if s.classic() == nil {
		if err := suits(f, c); err != nil {
			return a, err
		}
	}
	result, err := p.forecast(ctx, f, c, grid)
	if err != nil {
		return a, err
	}
	a.Notes = result.notes
	for row := range p.Steps {
		when := stamp(grid, result.from+row)
		if !grid.Start.IsZero() {
			when = strconv.Quote(when)
		}
		line := record{"time": json.RawMessage(when)}
		for _, column := range result.columns {
			line[column.Name] = json.RawMessage(cmp.Or(cell(column.Values[row]), "null"))
		}
		a.Rows = append(a.Rows, line)
	}
	return a, nil
}

// suits names the field of a request that the model cannot answer.
func suits(f *bigru.Forecaster, c *forecast.Client) error {
	a := f.Architecture
	m := f.Member(c.Name)
	switch {
	case a.Framing == "relative":
	case m == nil:
		return strictjson.Errorf("client", "is missing, and the %s framing serves only the clients that it was trained for", a.Framing)
	case !slices.Equal(m.Columns, c.Names()):
		return strictjson.Errorf("columns", "must be %q, in that order, for the %s framing", m.Columns, a.Framing)
	}
	return nil
}

func (r *request) client() (_ *forecast.Client, _ *series.Table, err error) {
	if len(r.Columns) < 1 || len(r.Columns) > maxServedColumns {
		return nil, nil, strictjson.Errorf("columns", "must have 1 to %d series, not %d", maxServedColumns, len(r.Columns))
	}
	c := new(forecast.Client)
	rows := len(r.Columns[0].Values)
	taken := map[string]bool{"time": true}
	for j, given := range r.Columns {
		switch field := fmt.Sprintf("columns[%d].", j); {
		case taken[given.Name] || taken[given.Name+upperSuffix]:
			return nil, nil, strictjson.Errorf(field+"name", "is %.100q, which clashes with another name in the answer", given.Name)
		case len(given.Values) != rows:
			return nil, nil, strictjson.Errorf(field+"values", "has %d rows, but the first column has %d", len(given.Values), rows)
		case cmp.Or(given.Values...) == nil:
			return nil, nil, strictjson.Errorf(field+"values", "has no number")
		}
		taken[given.Name] = true
		taken[given.Name+upperSuffix] = true
		column := forecast.Column{Name: given.Name, Values: slices.Repeat([]float64{math.NaN()}, rows)}
		for i, x := range given.Values {
			if x != nil {
				column.Values[i] = *x
			}
		}
		c.Columns = append(c.Columns, column)
	}
	grid, err := r.layOut(c)
	if err != nil {
		return nil, nil, err
	}
	if float64(c.Rows()+*cmp.Or(r.Steps, new(1)))*grid.Step.Seconds() > maxServedSpan.Seconds() {
		return nil, nil, strictjson.Errorf("step_s", "makes the series last over 200 years")
	}
	return c, grid, nil
}
