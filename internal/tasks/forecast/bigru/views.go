package bigru

import (
	"iter"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/data/suspect"
)

// A view is a column as it was believed while some rows were the latest. Later rows
// can clear a suspect value, so a backtest that reads none of them needs several views.
type view struct {
	column   int
	from, to int       // the latest rows for which it holds
	values   []float64 // with gaps for what was suspect
	framing  framing
}

// views returns each column's, in order, for the times when the latest row was from one up to another.
func (p *predictor) views(from, to int) iter.Seq[view] {
	histories := make([]suspect.History, len(p.client.Columns))
	for j, column := range p.client.Columns {
		if p.trusting {
			histories[j] = suspect.History{Eras: []suspect.Era{{To: len(column.Values)}}}
		} else {
			histories[j] = suspect.Review(column.Values)
		}
	}
	if p.plain() {
		return p.plainViews(histories, from, to)
	}
	return p.relativeViews(histories, from, to)
}

// believed returns the client with gaps at some rows of each column, and no rows to train on.
func (p *predictor) believed(suspects func(column int) []int) *Client {
	c := *p.client
	c.Train = 0 // so that no time goes on choosing windows
	c.Columns = make([]forecast.Column, len(c.Columns))
	for j, column := range p.client.Columns {
		c.Columns[j] = column.Without(suspects(j))
	}
	return &c
}

// relativeViews lets a column see the others as each of their rows was first judged.
// A change of mind about one column then costs no work on the rest.
func (p *predictor) relativeViews(histories []suspect.History, from, to int) iter.Seq[view] {
	c := p.believed(func(j int) []int { return histories[j].OnArrival })
	first := newRelative(p.Architecture, []*Client{c})
	for j, column := range c.Columns { // wherever it now stands, a column is the one that was trained on
		if was := slices.Index(p.member.Columns, column.Name); was >= 0 {
			first.tracks[j].column = was
		}
	}
	return func(yield func(view) bool) {
		for j, history := range histories {
			for _, era := range history.Eras {
				v := view{column: j, from: max(era.From, from), to: min(era.To, to), values: c.Columns[j].Values, framing: first}
				if v.from >= v.to {
					continue
				}
				if !slices.Equal(era.Rows, history.OnArrival) {
					v.values = suspect.Without(p.client.Columns[j].Values[:era.To], era.Rows)
					k := newTrack(c, forecast.Column{Values: v.values}, p.Horizon)
					k.column = first.tracks[j].column
					k.company = first.tracks[j].company
					revised := &relativeFraming{Architecture: p.Architecture, tracks: slices.Clone(first.tracks)}
					revised.tracks[j] = k
					v.framing = revised
				}
				if !yield(v) {
					return
				}
			}
		}
	}
}

// plainViews starts new views whenever any column's era ends, since a window has them all.
func (p *predictor) plainViews(histories []suspect.History, from, to int) iter.Seq[view] {
	ends := []int{to}
	for _, history := range histories {
		for _, era := range history.Eras {
			if from < era.To && era.To < to {
				ends = append(ends, era.To)
			}
		}
	}
	slices.Sort(ends)
	return func(yield func(view) bool) {
		start := from
		for _, end := range ends {
			if end <= start {
				continue
			}
			c := p.believed(func(j int) []int { return histories[j].At(end - 1) })
			framing := newPlain(p.Architecture, []*Client{c}, [][]Scale{p.member.Scales})
			for j, column := range c.Columns {
				if !yield(view{column: j, from: start, to: end, values: column.Values, framing: framing}) {
					return
				}
			}
			start = end
		}
	}
}
