package upf

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/common/model"

	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/data/prometheus"
	"github.com/troupe/troupe/internal/store/config"
)

// queryFlags fetch a trace from Prometheus.
type queryFlags struct {
	prometheus.Server `embed:""`
	question          `embed:""`
}

// A question is what is asked of the server.
type question struct {
	Query string         `json:"query" placeholder:"PROMQL" help:"What to ask --prometheus for, in place of a --trace, such as 'sum(rate(requests_total[1m]))'."`
	Since model.Duration `json:"since" placeholder:"30d" help:"How far back to ask. Default: 30d."`
	Step  model.Duration `json:"step" placeholder:"1m" help:"Time between the query's values. Default: 1m."`
}

// fetched is the trace that a query becomes: one query_range reply, as package
// series reads it, with its question.
type fetched struct {
	Asked    question `json:"asked"`
	Warnings []string `json:"warnings,omitempty"`
	Data     struct {
		ResultType string       `json:"resultType"`
		Result     model.Matrix `json:"result"`
	} `json:"data"`
}

const fetchedName = "prometheus.json"

// Fetch implements task.Fetcher.
func (s *scenario) Fetch(ctx context.Context, run string) error {
	t := &s.Trace
	q := s.Trace.Query
	switch {
	case q == queryFlags{}:
		return nil
	case q.URL == "" || q.Query == "":
		return errors.New("a trace from Prometheus needs both --prometheus and --query")
	case t.File.Path != "":
		return errors.New("give --trace or --prometheus, not both")
	case t.Kind != "rate" && t.Kind != "count" && t.Kind != "sessions": // a sum of counters falls with every pod that stops
		return errors.New("--query needs --trace-kind rate, count or sessions; for a counter, ask for 'sum(rate(COUNTER[1m]))', which is a rate")
	}
	q.Since = cmp.Or(q.Since, model.Duration(30*24*time.Hour))
	q.Step = cmp.Or(q.Step, model.Duration(time.Minute))
	t.Query = queryFlags{}
	t.File = config.File{Path: fetchedName, Text: config.Kept(run, "trace", fetchedName)}
	if kept := (fetched{}); json.Unmarshal(t.File.Text, &kept) == nil && kept.Asked == q.question {
		return nil
	}
	var err error
	t.File.Text, err = q.fetch(ctx)
	return err
}

func (q queryFlags) fetch(ctx context.Context) ([]byte, error) {
	since := time.Duration(q.Since)
	step := time.Duration(q.Step)
	client, err := q.Open()
	if err := validate.First(err, validate.Between("--step", step, max(time.Second, (since/prometheus.MaxSamples).Round(time.Second)), since/2)); err != nil {
		return nil, err
	}
	var answer prometheus.Answer
	short, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	now, err := client.Now(short)
	if err == nil {
		end := now.Truncate(step)
		answer, err = client.Range(ctx, q.Query, end.Add(-since.Truncate(step)), end, step)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", q.URL, err)
	}
	if len(answer.Series) == 0 {
		return nil, fmt.Errorf("%s: no series matched --query in the last %v", q.URL, q.Since)
	}
	f := fetched{Asked: q.question, Warnings: answer.Warnings}
	f.Data.ResultType = "matrix"
	f.Data.Result = answer.Series
	return json.Marshal(f)
}
