package forecast

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
	"github.com/troupe/troupe/internal/tasks/task"
)

// predict is the command "policy forecast".
type predict struct {
	Run      string      `arg:"" help:"A run folder, or its policy file."`
	Data     config.File `required:"" placeholder:"FILE" help:"The series so far."`
	Steps    int         `default:"1" help:"How many steps ahead."`
	Backtest bool        `help:"Forecast each of the file's own rows, from the rows at least --steps before it."`
	Client   string      `placeholder:"NAME" help:"Whose fine-tuned weights to use. Default: the run's only client, or the one named like the file, or else the shared weights."`
	choice   `embed:""`

	series.Options `embed:"" group:"Reading the series, by default as in training"`
}

func (*predict) Help() string {
	return `Examples:

  policy forecast my-forecast --data vm-3.csv --steps 6
  policy forecast my-forecast --data vm-3.csv --backtest`
}

// upperSuffix follows a column's name in that of its quantile.
const upperSuffix = "_p95"

func (p *predict) Act(ctx context.Context, streams task.Streams) error {
	file, err := task.ReadPolicy(p.Run, name)
	if err != nil {
		return err
	}
	policy, err := load(file)
	if err != nil {
		return fmt.Errorf("%s: %w", p.Run, err)
	}
	if err := p.settle(policy); err != nil {
		return err
	}
	c, table, err := (&readingFlags{Options: p.Options.Or(policy.Reading)}).client(p.Data)
	if err != nil {
		return err
	}
	logNotes(streams.Log, table.Name, table.Notes)

	if f := policy.Forecaster; p.classic() == nil {
		like, _ := memberLike(f, p.Data)
		if c.Name, err = identify(f, p.Client, like); err != nil {
			return err
		}
		if len(f.Members) > 0 && !f.Knows(c.Name) && p.Method != shared {
			streams.Log.Info("the run has no client named like the file, so the shared weights serve; --client chooses one", "file", c.Name)
		}
	}
	result, err := p.forecast(ctx, policy.Forecaster, c, table)
	if err != nil {
		return err
	}
	task.Tell(streams.Log, task.About(table.Name, result.notes...)...)
	return writeCSV(streams.Out, table, result.from, result.columns)
}

// A prediction is what the command prints, and the server answers.
type prediction struct {
	from    int               // the row at which the columns start
	columns []forecast.Column // the medians, and then any quantiles
	notes   []string          // on suspect values, and on forecasts that are withheld
}

func (p *predict) forecast(ctx context.Context, f *bigru.Forecaster, c *forecast.Client, grid *series.Table) (prediction, error) {
	from, forecasts, err := p.byMethod(ctx, f, c)
	if err != nil {
		return prediction{}, err
	}
	result := prediction{from: from, notes: suspectNotes(c, grid)}
	if p.Backtest {
		result.notes = append(result.notes, withholdPast(forecasts, c, grid, from, p.Steps)...)
	} else {
		result.notes = append(result.notes, withhold(forecasts, c, grid)...)
	}
	for j, f := range forecasts {
		result.columns = append(result.columns, forecast.Column{Name: c.Columns[j].Name, Values: f.Median})
	}
	for j, f := range forecasts {
		if f.Upper != nil {
			result.columns = append(result.columns, forecast.Column{Name: c.Columns[j].Name + upperSuffix, Values: f.Upper})
		}
	}
	return result, nil
}

// byMethod returns the chosen method's forecasts, and the row at which they start.
func (p *predict) byMethod(ctx context.Context, f *bigru.Forecaster, c *forecast.Client) (from int, forecasts []bigru.Forecast, err error) {
	switch b := p.classic(); {
	case b != nil && p.standsIn:
		return p.inModelsShape(ctx, b.baseline, f.Architecture, c)
	case b != nil:
		return p.byBaseline(ctx, *b, *c)
	}
	if p.Method == shared {
		f = f.Shared()
	}
	if p.Backtest {
		from = min(max(p.Steps, 0), c.Rows())
		forecasts, err = f.Backtest(c, from, p.Steps)
		return from, forecasts, err
	}
	forecasts, err = f.Ahead(c, p.Steps)
	return c.Rows(), forecasts, err
}

// byBaseline backtests only the last rows with linear, which must be fitted on those before.
func (p *predict) byBaseline(ctx context.Context, b classic, c forecast.Client) (from int, forecasts []bigru.Forecast, err error) {
	if p.Backtest && p.Steps != 1 || p.Steps < 1 || p.Steps > 1024 {
		return 0, nil, errors.New("a baseline forecasts 1 to 1024 steps ahead, and backtests only 1")
	}
	if p.Backtest {
		if b.name != "linear" {
			c.Train = 1
		}
		forecasts, err = b.backtest(&c)
		return c.Train, forecasts, err
	}
	forecasts = parallel.Map(c.Screened(c.Rows()).Columns, func(column forecast.Column) bigru.Forecast {
		return bigru.Forecast{Median: b.baseline.Ahead(ctx, c, column, p.Steps)}
	})
	return c.Rows(), forecasts, context.Cause(ctx)
}

// inModelsShape has a baseline forecast the rows that the model would, with a quantile if that has one.
func (p *predict) inModelsShape(ctx context.Context, b forecast.Baseline, model bigru.Architecture, c *forecast.Client) (from int, forecasts []bigru.Forecast, err error) {
	if err := model.Reaches(p.Steps); err != nil {
		return 0, nil, err
	}
	from = c.Rows()
	if p.Backtest {
		from = min(p.Steps, c.Rows())
	}
	believed := c.Screened(c.Rows())
	forecasts = make([]bigru.Forecast, len(c.Columns))
	parallel.For(len(c.Columns), func(j int) {
		column := c.Columns[j]
		f := &forecasts[j]
		f.Upper = []float64{} // has a column, even without rows
		if p.Backtest {
			past := b.History(*c, column, from, p.Steps)
			margins := forecast.Margins(column, past)
			f.Median = past[from:]
			for i, median := range f.Median {
				f.Upper = append(f.Upper, median+margins[i]) // that of the row from which it was forecast
			}
		} else {
			f.Median = b.Ahead(ctx, *c, believed.Columns[j], p.Steps)
			for i := 0; i < len(f.Median) && ctx.Err() == nil; i++ {
				past := b.History(*c, column, max(from-forecast.CalibrationRows, 0), i+1)
				f.Upper = append(f.Upper, f.Median[i]+forecast.Margins(column, past)[from-1])
			}
		}
		if model.Framing != "relative" {
			f.Upper = nil
		}
	})
	return from, forecasts, context.Cause(ctx)
}

// stamp returns the time of a grid's row: without dates, the seconds from its start.
func stamp(grid *series.Table, row int) string {
	if grid.Start.IsZero() {
		return strconv.FormatFloat(float64(row)*grid.Step.Seconds(), 'f', -1, 64)
	}
	return grid.Time(row).Format(time.RFC3339Nano)
}

// cell is empty where there is no value.
func cell(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(x, 'g', 12, 64)
}

// writeCSV writes columns whose first value is at a given step of a grid.
func writeCSV(w io.Writer, grid *series.Table, from int, columns []forecast.Column) error {
	names := (&forecast.Client{Columns: columns}).Names()
	return report.WriteSeries(w, names, len(columns[0].Values), func(row int, values []string) string {
		for j, column := range columns {
			values[j] = cell(column.Values[row])
		}
		return stamp(grid, from+row)
	})
}
