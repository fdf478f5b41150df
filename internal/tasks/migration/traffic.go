package migration

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/data/demands"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/tasks/task"
)

// trafficFlags are a user's traffic, and how to read it.
type trafficFlags struct {
	Traffic        trafficInput `placeholder:"PATH" help:"A series of Mbit/s, with a column for each chain under its id, or a folder, pattern or .tgz of demand matrices."`
	series.Options `embed:""`
}

func (s *scenario) checkSize(slots int) error {
	if chains := len(s.model.Chains); slots*chains > maxFigures {
		return fmt.Errorf("%d slots of %d chains are past the limit of %d figures: use %d slots at most", slots, chains, maxFigures, maxFigures/chains)
	}
	return nil
}

// readGrid reads the traffic's file, if there is one.
func (s *scenario) readGrid() (err error) {
	file := s.Series.Traffic.File
	if file.Path == "" {
		return nil
	}
	if network.Detect(file.Name(), file.Text) {
		if !s.continued {
			return fmt.Errorf("%s is a network or a single matrix: give --traffic a series, or a folder or a pattern of matrices", file.Name())
		}
		newest, err := demands.ReadFiles(file.Name(), []string{file.Path})
		if err != nil {
			return err
		}
		file.Text = newest.Text
	}
	options := s.Series.Options
	s.grid, err = task.ReadSeries(file, options)
	if errors.Is(err, series.ErrOneTime) && s.trainedStep > 0 {
		options.Interval = s.trainedStep
		s.grid, err = task.ReadSeries(file, options)
	}
	if err != nil {
		return err
	}
	s.notes = append(s.notes, task.About(file.Name(), s.Series.Traffic.notes...)...)
	if s.hasDemands() {
		s.starts = s.grid.CutGaps(nil)
	}
	return nil
}

// readTraffic gives each chain its traffic from the grid.
func (s *scenario) readTraffic() error {
	name := s.Series.Traffic.Name()
	sources, err := s.sources()
	if err != nil {
		return err
	}
	if !s.hasDemands() {
		var columns []int
		for _, from := range sources {
			columns = append(columns, from.column)
		}
		s.starts = s.grid.CutGaps(columns)
	}
	if err := s.checkSize(s.grid.Len()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	cycles := s.grid.Cycles()
	s.seasons = forecast.SeasonsOf(cycles.Day, cycles.Week, cycles.Year)
	s.traffic = migration.NewTraffic(s.grid.Len(), len(s.model.Chains))
	s.traffic.Starts = s.starts
	for c, from := range sources {
		if from.sharers == 0 {
			continue
		}
		values, err := s.mbpsOf(from.column)
		if err != nil {
			return err
		}
		for slot, mbps := range values {
			s.traffic.Row(slot)[c] = mbps / float64(from.sharers)
		}
	}
	s.notes = append(s.notes, task.About(name, s.grid.Notes...)...)
	if !s.continued {
		s.notes = append(s.notes, task.About(name, s.trafficNotes(s.traffic, s.slotName)...)...)
	}
	return nil
}

// sources finds each chain's column: the one under its id, or else the demand between its ends.
func (s *scenario) sources() ([]source, error) {
	sources := make([]source, len(s.model.Chains))
	var lacking []string
	for c, chain := range s.model.Chains {
		at := slices.IndexFunc(s.grid.Columns, func(column series.Column) bool {
			return column.Name == chain.ID || column.Name == report.Cell(chain.ID)
		})
		if at >= 0 {
			sources[c] = source{column: at, sharers: 1}
		} else {
			lacking = append(lacking, chain.ID)
		}
	}
	switch name := s.Series.Traffic.Name(); {
	case lacking == nil:
		return sources, nil
	case s.hasDemands():
		return sources, s.sourcesByEnds(sources)
	case s.Chains.Path == "":
		return nil, fmt.Errorf("%s has no column of numbers for the generated chain %q: give the --chains that it belongs to", name, lacking[0])
	default:
		return nil, fmt.Errorf("%s has no column of numbers for chain %q", name, lacking[0])
	}
}

// mbpsOf returns a column's traffic. A short gap holds the value before it, if it is known to be lost samples.
func (s *scenario) mbpsOf(at int) (values []float64, err error) {
	file := s.Series.Traffic
	column := s.grid.Columns[at]
	if s.hasDemands() || s.Series.Gaps == series.GapsLost {
		column.Values = s.grid.Filled(at)
	}
	values = column.Values
	if !file.StoredBefore(2) { // such a run was trained on the figures without their unit
		if values, err = inMbps(column); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
	}
	if s.continued {
		return measurable(values), nil
	}
	if slot := impossible(values); slot >= 0 {
		return nil, fmt.Errorf("%s, column %q, %s: %s", file.Name(), column.Name, s.slotName(slot), fault(values[slot]))
	}
	return values, nil
}

// perMbps is how many of each unit make 1 Mbit/s. The reader has applied any prefix that it knows.
var perMbps = map[string]float64{
	"": 1, "mbps": 1, "mbit/s": 1, "Mbit/sec": 1,
	"b/s": 1e6, "bit/s": 1e6, "bps": 1e6,
	"B/s": 1e6 / 8, "Bps": 1e6 / 8,
}

// inMbps returns a column's values in Mbit/s, which is also what cells without a unit are in.
func inMbps(column series.Column) ([]float64, error) {
	per, known := perMbps[column.Unit]
	if !known {
		return nil, fmt.Errorf("column %q is in %.40q, which is not a rate of bits or bytes: give Mbit/s", column.Name, column.Unit)
	}
	values := make([]float64, len(column.Values))
	for slot, x := range column.Values {
		values[slot] = x / per
	}
	return values, nil
}

// fault says what is wrong with a figure that is impossible.
func fault(mbps float64) string {
	switch {
	case math.IsNaN(mbps):
		return "the value is missing; say what that means with --gaps zero|hold|lost"
	case mbps < 0:
		return fmt.Sprintf("the value is %g, but traffic cannot be negative", mbps)
	}
	return fmt.Sprintf("%g is past the limit of %g", mbps, maxValue)
}

func (s *scenario) when(slot int) string {
	if s.grid.Start.IsZero() {
		return (time.Duration(slot) * s.grid.Step).String()
	}
	return s.grid.Time(slot).Format(time.RFC3339Nano)
}

// writeTraffic starts a series without dates at the Unix epoch, so that it needs no flags to be read.
func (s *scenario) writeTraffic(w io.Writer) error {
	var names []string
	for _, chain := range s.model.Chains {
		names = append(names, chain.ID)
	}
	grid := *s.grid
	grid.Start = cmp.Or(grid.Start, time.Unix(0, 0).UTC())
	return report.WriteSeries(w, names, s.traffic.Slots(), func(slot int, values []string) string {
		for c, mbps := range s.traffic.Row(slot) {
			values[c] = strconv.FormatFloat(mbps, 'f', -1, 64)
		}
		return grid.Time(slot).Format(time.RFC3339Nano)
	})
}
