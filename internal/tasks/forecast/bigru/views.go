package bigru

import (
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/data/suspect"
)

// A view is a column as it was believed while some rows were the latest. Later rows
// can clear a suspect value, so a backtest that reads none of them needs several views.
type view struct {
	column   int
	from, to int       // the latest rows for which it holds
	values   []float64 // with gaps for what was suspect
	first    int       // the first of them that is known, or their number
	framing  func() framing
}

// views returns those of a column that hold for any of some origins, in order.
func (p *Predictor) views(column int, origins []int) iter.Seq[view] {
	ends := p.eraEnds(column)
	return func(yield func(view) bool) {
		from := 0
		for _, to := range ends {
			next, _ := slices.BinarySearch(origins, from)
			if next < len(origins) && origins[next] < to && !yield(p.view(column, from, to)) {
				return
			}
			from = to
		}
	}
}

// eraEnds returns the rows at which a column's views end. A window of the plain
// framing has every column, so there they end whenever any column's era does.
func (p *Predictor) eraEnds(column int) (ends []int) {
	histories := p.histories[column : column+1]
	if p.plain() {
		histories = p.histories
	}
	for _, history := range histories {
		for _, era := range history.Eras {
			ends = append(ends, era.To)
		}
	}
	slices.Sort(ends)
	return slices.Compact(ends)
}

// view lets a column of the relative framing see the others as each of their rows was
// first judged. A change of mind about one column then costs no work on the rest.
func (p *Predictor) view(column, from, to int) view {
	v := view{column: column, from: from, to: to}
	suspects := p.histories[column].At(to - 1)
	switch {
	case p.plain():
		c := p.believed(func(j int) []int { return p.histories[j].At(to - 1) })
		v.values = c.Columns[column].Values
		v.framing = sync.OnceValue(func() framing { return newPlain(p.Architecture, []*Client{c}, [][]Scale{p.member.Scales}) })
	case slices.Equal(suspects, p.histories[column].OnArrival):
		v.values = p.arrived.Columns[column].Values
		v.framing = func() framing { return p.relative() }
	default:
		v.values = suspect.Without(p.client.Columns[column].Values[:to], suspects)
		v.framing = sync.OnceValue(func() framing { return p.revised(column, v.values) })
	}
	for v.first < len(v.values) && math.IsNaN(v.values[v.first]) {
		v.first++
	}
	return v
}

// believed returns the client with gaps at some rows of each column, and no rows to train on.
func (p *Predictor) believed(suspects func(column int) []int) *Client {
	c := *p.client
	c.Train = 0 // so that no time goes on choosing windows
	c.Columns = make([]forecast.Column, len(c.Columns))
	for j, column := range p.client.Columns {
		c.Columns[j] = column.Without(suspects(j))
	}
	return &c
}

// trainedAs returns a column's place in training. Wherever it now stands, it is the one that was trained on.
func (p *Predictor) trainedAs(column int) int { return p.member.placeOf(p.client, column) }

func (m *Member) placeOf(c *Client, column int) int {
	if was := slices.Index(m.Columns, c.Columns[column].Name); was >= 0 {
		return was
	}
	return column
}

func (p *Predictor) relativeOnArrival() *relativeFraming {
	f := newRelative(p.Architecture, []*Client{p.arrived})
	for j, k := range f.tracks {
		k.column = p.trainedAs(j)
	}
	return f
}

// revised returns the relative framing with other values for one column.
func (p *Predictor) revised(column int, values []float64) *relativeFraming {
	tracks := slices.Clone(p.relative().tracks)
	k := newTrack(p.arrived, forecast.Column{Values: values}, p.near())
	k.column = tracks[column].column
	k.company = tracks[column].company
	tracks[column] = k
	return &relativeFraming{Architecture: p.Architecture, tracks: tracks}
}
