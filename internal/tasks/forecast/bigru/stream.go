package bigru

import (
	"cmp"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/data/suspect"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/nn"
)

// A Stream forecasts a client's columns as their rows arrive, at a cost that does not grow with
// their past. While the series keep Recall rows, its figures have the same bits as a Backtest's, unless
// that revises its verdict on a row that they have forgotten. It needs the relative framing, and uses the near decoder alone.
type Stream struct {
	network *Network
	weights *nn.Weights
	framing *relativeFraming
	columns []*streamed
}

// A streamed is one column of a Stream.
type streamed struct {
	*track
	series  *suspect.Live
	dropped int // rows that the series had forgotten when the track last followed it
	arrival arrival

	// The forecasts one row ahead, and their margins before calibration, from each of the
	// latest rows. The median is NaN where that is still to be worked out.
	medians, margins []float64
}

// calibrated is how many origins a column keeps forecasts from: the latest, and those that calibrate it.
const calibrated = calibrationRows + 1

// An arrival follows a column as each row was first judged, which is how the other columns see it.
type arrival struct {
	Rows                     int // from the first that was known
	Last, Restless, Surprise float64
}

func (a *arrival) add(x float64) {
	switch {
	case math.IsNaN(x) && a.Rows == 0:
		return
	case math.IsNaN(x):
		x = a.Last
	case a.Rows == 0:
		a.Last = x
	}
	a.Rows++
	a.Restless, a.Surprise = afterChange(a.Restless, x-a.Last, float64(a.Rows))
	a.Last = x
}

// Recall is how many of a client's latest rows the near decoder's calibrated forecast reads.
func (a Architecture) Recall(c *Client) int {
	const weeks = 4 // that the network tells apart
	k := emptyTrack(c, a.near())
	seasonal := max(analogDays*k.season, weeks*k.long, cycles*k.hour+a.near())
	return suspect.FinalRows + seasonal + a.Window + analogRows + calibrated
}

// Stream follows a series for each of a client's columns, whose own values it does not read. A column
// goes on from its trail. Without one it starts from the rows that its series has, as if it had been alone.
func (f *Forecaster) Stream(c *Client, series []*suspect.Live, trails []*Trail) *Stream {
	n := NewNetwork(f.Architecture)
	member := cmp.Or(f.Member(c.Name), new(Member))
	s := &Stream{network: n, weights: f.weightsOf(member, n), framing: &relativeFraming{Architecture: f.Architecture}}
	for j, live := range series {
		column := &streamed{track: emptyTrack(c, n.near()), series: live, dropped: live.Forgotten()}
		column.column = member.placeOf(c, j)
		if trails[j] == nil {
			column.start()
		} else {
			column.resume(trails[j])
		}
		s.columns = append(s.columns, column)
		s.framing.tracks = append(s.framing.tracks, column.track)
	}
	return s
}

func (c *streamed) start() {
	values := c.series.Believed()
	c.derive(values, 0)
	c.company = make([]float64, len(values))
	for _, x := range values {
		c.arrival.add(x)
	}
	c.medians = slices.Repeat([]float64{math.NaN()}, min(len(values), calibrated))
	c.margins = make([]float64, len(c.medians))
}

// Advance takes in the one row that has been added to every series.
func (s *Stream) Advance() {
	var together float64
	for _, c := range s.columns {
		c.advance()
		together += c.arrival.Surprise
	}
	for _, c := range s.columns {
		c.company = c.extended(c.company, len(c.x))
		c.company[len(c.x)-1] = (together - c.arrival.Surprise) / float64(max(len(s.columns)-1, 1))
	}
}

func (c *streamed) advance() {
	values := c.series.Believed()
	c.forget(c.series.Forgotten() - c.dropped)
	c.dropped = c.series.Forgotten()
	c.derive(values, c.series.Revised())
	c.arrival.add(values[len(values)-1])

	surplus := max(len(c.medians)+1-min(calibrated, len(values)), 0)
	c.medians = append(c.medians[surplus:], 0)
	c.margins = append(c.margins[surplus:], 0)
	for i := max(c.series.Revised()-c.firstOrigin(), 0); i < len(c.medians); i++ {
		c.medians[i] = math.NaN()
	}
}

// firstOrigin is the row from which the first of the kept forecasts is made.
func (c *streamed) firstOrigin() int { return len(c.x) - len(c.medians) }

// fill works out the forecasts that are missing from so many of the latest origins.
func (s *Stream) fill(origins int) {
	var windows []window
	for j, c := range s.columns {
		for last := max(len(c.x)-origins, c.first); last < len(c.x); last++ {
			if math.IsNaN(c.medians[last-c.firstOrigin()]) {
				windows = append(windows, window{series: j, last: last, ahead: 1})
			}
		}
	}
	medians, margins := s.decode(windows)
	for i, w := range windows {
		c := s.columns[w.series]
		c.medians[w.last-c.firstOrigin()] = medians[i]
		c.margins[w.last-c.firstOrigin()] = margins[i]
	}
}

func (s *Stream) decode(windows []window) (medians, margins []float64) {
	return s.network.decodeNear(s.weights, s.framing, 0, len(windows), func(i int) window { return windows[i] })
}

// Medians returns each column's so many rows after the last. It is NaN for one of which nothing is known.
func (s *Stream) Medians(ahead int) []float64 {
	medians := slices.Repeat([]float64{math.NaN()}, len(s.columns))
	if ahead == 1 {
		s.fill(1)
	}
	var windows []window
	for j, c := range s.columns {
		switch {
		case c.first == len(c.x):
		case ahead == 1:
			medians[j] = c.medians[len(c.medians)-1]
		default:
			windows = append(windows, window{series: j, last: len(c.x) - 1, ahead: ahead})
		}
	}
	found, _ := s.decode(windows)
	for i, w := range windows {
		medians[w.series] = found[i]
	}
	return medians
}

// Uppers returns each column's upper Quantile for the next row, calibrated as by nearQuantiles.
func (s *Stream) Uppers() []float64 {
	s.fill(calibrated)
	uppers := slices.Repeat([]float64{math.NaN()}, len(s.columns))
	for j, c := range s.columns {
		if c.first == len(c.x) {
			continue
		}
		needed := c.marginsNeeded()
		last := len(c.medians) - 1
		uppers[j] = c.medians[last] + float64(c.margins[last]*marginsTo(Quantile, needed, needed))
		if len(c.x)-1 < c.firstNegative {
			uppers[j] = max(uppers[j], 0)
		}
	}
	return uppers
}

// marginsNeeded is how many margins would have covered a Quantile of the latest rows, or NaN if too few are known.
func (c *streamed) marginsNeeded() float64 {
	const tail = int((1-Quantile)*calibrationRows) + 1
	var greatest [tail]float64 // in falling order, which is quicker to keep than all of them sorted
	count := 0
	for i, x := range c.measured[c.firstOrigin()+1:] {
		needed := (x - c.medians[i]) / c.margins[i]
		if !(c.margins[i] > 0) || math.IsNaN(needed) {
			continue
		}
		at := min(count, tail)
		for ; at > 0 && greatest[at-1] < needed; at-- {
			if at < tail {
				greatest[at] = greatest[at-1]
			}
		}
		if at < tail {
			greatest[at] = needed
		}
		count++
	}
	if count < leastCalibrated {
		return math.NaN()
	}
	return greatest[count-1-int(Quantile*float64(count))]
}

// A Trail is what a Stream knows of a column and cannot work out again from the rows that its series keeps.
type Trail struct {
	Arrival                         arrival
	First, Forgotten, FirstNegative int

	// The summaries of the oldest rows, which the rest follow from, if there were rows before them.
	X, Level, Restless, Surprise, Smooth, Day, Week codec.Vector[float64]

	// Of the latest rows.
	Company, Medians, Margins codec.Vector[float64]
}

// Trails returns each column's. They are valid until the stream is next used.
func (s *Stream) Trails() []*Trail {
	var trails []*Trail
	for _, c := range s.columns {
		t := &Trail{
			Arrival:       c.arrival,
			First:         c.first,
			Forgotten:     c.forgotten,
			FirstNegative: c.firstNegative,
			Company:       c.company[max(c.firstOrigin()-s.network.Window, 0):],
			Medians:       c.medians,
			Margins:       c.margins,
		}
		if c.dropped > 0 {
			const rows = suspect.FinalRows
			t.X = c.x[:rows]
			t.Level = c.level[:rows]
			t.Restless = c.restless[:rows]
			t.Surprise = c.surprise[:rows]
			t.Smooth = c.smooth[:rows-reach]
			t.Day = c.day[:min(rows-reach+c.season, len(c.day))]
			t.Week = c.week[:min(rows-reach+c.long, len(c.week))]
		}
		trails = append(trails, t)
	}
	return trails
}

func (c *streamed) resume(t *Trail) {
	c.arrival = t.Arrival
	c.first = t.First
	c.forgotten = t.Forgotten
	c.firstNegative = t.FirstNegative
	c.x = slices.Clone(t.X)
	c.level = slices.Clone(t.Level)
	c.restless = slices.Clone(t.Restless)
	c.surprise = slices.Clone(t.Surprise)
	c.smooth = slices.Clone(t.Smooth)
	c.day = slices.Clone(t.Day)
	c.week = slices.Clone(t.Week)
	c.derive(c.series.Believed(), len(t.X))
	c.company = c.extended(make([]float64, len(c.x)-len(t.Company)), len(c.x))
	copy(c.company[len(c.x)-len(t.Company):], t.Company)
	c.medians = slices.Clone(t.Medians)
	c.margins = slices.Clone(t.Margins)
}
