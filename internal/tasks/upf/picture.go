package upf

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// The play in the pictures is cut into so many stretches: of a day, five minutes for pods and an hour for blocking.
const podStretches, blockingStretches = 288, 24

// A stretch sums the readings of some decisions in a row.
type stretch struct{ Decisions, Serving, Arrivals, Blocked float64 }

// A record is one method's play, in stretches.
type record struct{ Pods, Blocking []stretch }

// recording is the function that makes one.
var recording = &calls.Function[arena, play, record]{
	Name: "upf record",
	Do:   makeRecord,
	Check: func(_ *arena, _ play, r record) error {
		if len(r.Pods) == 0 || len(r.Blocking) == 0 {
			return errors.New("the record is empty")
		}
		return nil
	},
}

// Evaluate also draws the pictures of the run's report, since the table's last steps leave most actors idle.
func (t *trainer) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	var drawing sync.WaitGroup
	defer drawing.Wait()
	if t.test.Clock == nil { // or both would work out the forecasts, and show their progress
		drawing.Go(func() { t.pictures, _ = t.scenario.Illustrate(ctx, file) }) // Illustrate tries again
	}
	return t.scenario.Evaluate(ctx, file)
}

// Illustrate implements task.Illustrator.
func (t *trainer) Illustrate(ctx context.Context, file *policyfile.File) ([]report.Picture, error) {
	if t.pictures != nil {
		return t.pictures, nil
	}
	return t.scenario.Illustrate(ctx, file)
}

// Illustrate implements task.Illustrator, with the start of the first of the table's plays.
func (s *scenario) Illustrate(ctx context.Context, file *policyfile.File) ([]report.Picture, error) {
	trained, err := load(file)
	if err != nil {
		return nil, err
	}
	trial := upf.Evaluation(&s.Pool, s.test, s.seed)
	trial.Plays = 1
	trial.Seconds = min(trial.Seconds, max(86400, blockingStretches*s.test.RowSeconds))

	rows := min(int(math.Ceil(trial.Seconds/s.test.RowSeconds)), len(s.test.Rates))
	trained = trained.on(ctx, s.test.Part(0, rows))
	methods := s.methods(trained)
	var plays []play
	for _, m := range methods {
		plays = append(plays, newPlay(trial, m.scored(), m.acting.Dial))
	}
	records, err := recording.With(&arena{Pool: s.Pool, Traffic: s.test, Networks: trained.networks}).Map(ctx, plays)
	if err != nil {
		return nil, err
	}

	when := report.Axis{Title: "time into the test traffic", Scale: report.Elapsed}
	load := &report.Chart{X: when, Y: report.Axis{Title: "requests a second", FromZero: true}, Series: []report.Series{s.offered(trial.Seconds)}}
	pods := &report.Chart{X: when, Y: report.Axis{Title: "serving pods", FromZero: true}}
	blocking := &report.Chart{X: when, Y: report.Axis{Title: "requests blocked", Scale: report.Share, FromZero: true}, Limits: []report.Limit{{Name: "overall budget", Y: s.Pool.MaxBlocking}}}
	if hourly := s.Pool.HourlyBlocking; hourly > 0 {
		blocking.Limits = append(blocking.Limits, report.Limit{Name: "hourly budget", Y: hourly})
	}
	var last record
	for i, r := range records {
		pods.Series = append(pods.Series, s.steps(methods[i].name, r.Pods, func(s stretch) float64 { return s.Serving / s.Decisions }))
		blocking.Series = append(blocking.Series, s.steps(methods[i].name, r.Blocking, func(s stretch) float64 { return s.Blocked / max(s.Arrivals, 1) }))
		last = r
	}
	each := func(stretches []stretch) string {
		seconds := trial.Seconds / float64(len(stretches))
		if seconds >= 120 && seconds < 7200 {
			return fmt.Sprintf("%.3g minutes", seconds/60)
		} else if seconds < 120 {
			return fmt.Sprintf("%.3g s", seconds)
		}
		return span(seconds)
	}
	played := s.title + "."
	if trial.Seconds < s.test.Seconds() {
		played = fmt.Sprintf("%s: the first %s.", s.title, span(trial.Seconds))
	}
	return []report.Picture{
		{Title: "Load", Chart: load, Caption: played},
		{Title: "Pods", Chart: pods, Caption: fmt.Sprintf("The mean of each %s, in one draw of the arrivals, which is the same for every method.", each(last.Pods))},
		{Title: "Blocking", Chart: blocking, Caption: fmt.Sprintf("The share in each %s of that draw, as the pool's monitoring reports it.", each(last.Blocking))},
	}, context.Cause(ctx)
}

// offered is the test traffic's rate up to a time.
func (s *scenario) offered(seconds float64) report.Series {
	rate := report.Series{Mark: report.Area, Backdrop: true}
	rows := min(int(math.Ceil(seconds/s.test.RowSeconds)), len(s.test.Rates))
	each := (rows + 4*podStretches - 1) / (4 * podStretches) // rows that are shown as their mean
	for from := 0; from < rows; from += each {
		part := upf.Traffic{RowSeconds: 1, Rates: s.test.Rates[from:min(from+each, rows)]}
		rate.X = append(rate.X, float64(from)*s.test.RowSeconds, min(float64(from+each)*s.test.RowSeconds, seconds))
		rate.Y = append(rate.Y, part.MeanRate(), part.MeanRate())
	}
	return rate
}

func makeRecord(ctx context.Context, a *arena, p play) (record, error) {
	trial, controller, err := a.stage(p)
	if err != nil {
		return record{}, err
	}
	decisions := int(math.Ceil(trial.Seconds / a.Pool.DecideEvery.Seconds()))
	r := record{Pods: make([]stretch, min(podStretches, decisions)), Blocking: make([]stretch, min(blockingStretches, decisions))}
	trial.Play(ctx, func() upf.Controller {
		control := controller()
		decision := 0
		return func(reading upf.Reading) int {
			for _, stretches := range [][]stretch{r.Pods, r.Blocking} {
				at := &stretches[min(decision, decisions-1)*len(stretches)/decisions]
				*at = stretch{
					Decisions: at.Decisions + 1,
					Serving:   at.Serving + float64(reading.Serving),
					Arrivals:  at.Arrivals + float64(reading.Arrivals),
					Blocked:   at.Blocked + float64(reading.Blocked),
				}
			}
			decision++
			return control(reading)
		}
	})
	return r, nil
}

// steps returns one figure of each stretch, held until the stretch ends.
func (s *scenario) steps(name string, stretches []stretch, figure func(stretch) float64) report.Series {
	series := report.Series{Name: name, Mark: report.Steps, X: []float64{0}}
	decisions := 0.0
	for _, part := range stretches {
		decisions += part.Decisions
		series.X = append(series.X, decisions*s.Pool.DecideEvery.Seconds())
		series.Y = append(series.Y, figure(part))
	}
	series.Y = append(series.Y, series.Y[len(series.Y)-1])
	return series
}
