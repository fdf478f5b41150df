package suspect

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// FinalRows is how many of its oldest rows a Live no longer changes its mind about, once it has
// forgotten any. Whoever sums the series up can therefore keep those rows' summaries as a start.
const FinalRows = 4

// A Live is a series that is judged as it grows, and of which only the latest rows are kept.
// Its verdicts on those are Review's on the whole. The zero value is an empty series.
type Live struct {
	forgotten int
	measured  codec.Vector[float64]
	believed  []float64
	suspects  []int // counted from the series' start, like the reviewer's
	revised   int
	reviewer  reviewer
}

// Forgotten is how many rows came before those that are kept.
func (l *Live) Forgotten() int { return l.forgotten }

// Measured returns the rows that are kept, until the next Add.
func (l *Live) Measured() []float64 { return l.measured }

// Believed is Measured with a gap for each suspect value.
func (l *Live) Believed() []float64 { return l.believed }

// Revised is the first row of Believed that the last Add changed. That is its own, unless it cleared or exposed an earlier one.
func (l *Live) Revised() int { return l.revised - l.forgotten }

// Add takes the next row, and forgets all but so many, which must be more than FinalRows.
func (l *Live) Add(x float64, keep int) {
	row := l.forgotten + len(l.measured)
	l.measured = append(l.measured, x)
	l.believed = append(l.believed, x)
	l.revised = row
	if surplus := len(l.measured) - keep; surplus > 0 {
		l.forget(surplus)
	}
	if !math.IsNaN(x) {
		l.reviewer.add(row, x)
		l.adoptVerdicts()
	}
}

func (l *Live) forget(rows int) {
	l.forgotten += rows
	l.measured = l.measured[rows:]
	l.believed = l.believed[rows:]
	l.suspects = rowsFrom(l.suspects, l.forgotten)
	l.reviewer.settled = slices.DeleteFunc(l.reviewer.settled, func(s sample) bool { return s.row < l.forgotten })
}

func rowsFrom(rows []int, first int) []int {
	i, _ := slices.BinarySearch(rows, first)
	return rows[i:]
}

func (l *Live) adoptVerdicts() {
	open := 0
	if l.forgotten > 0 {
		open = l.forgotten + FinalRows
	}
	was := rowsFrom(l.suspects, open)
	now := rowsFrom(l.reviewer.suspects, open)
	for len(was) > 0 && len(now) > 0 && was[0] == now[0] {
		was = was[1:]
		now = now[1:]
	}
	for _, row := range was {
		l.believed[row-l.forgotten] = l.measured[row-l.forgotten]
		l.revised = min(l.revised, row)
	}
	for _, row := range now {
		l.believed[row-l.forgotten] = math.NaN()
		l.revised = min(l.revised, row)
	}
	l.suspects = append(l.suspects[:len(l.suspects)-len(was)], now...)
}

// stored lists what a Live is saved as. A change here changes the format of whatever holds one.
func (l *Live) stored() []any {
	r := &l.reviewer
	return []any{
		&l.forgotten, &l.measured, &l.suspects, &l.revised,
		&r.count, &r.negatives, &r.dropouts, &r.strays, &r.shares, &r.lowest, &r.highest,
		&r.latest, &r.settled, &r.suspects,
		&r.giants.count, &r.giants.sizes, &r.giants.candidates,
	}
}

// MarshalBinary implements encoding.BinaryMarshaler.
func (l *Live) MarshalBinary() ([]byte, error) {
	if len(l.measured) == 0 { // an empty vector cannot be decoded on its own
		return []byte{}, nil
	}
	return codec.Marshal(l.stored()...), nil
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler. It trusts the data to be MarshalBinary's.
func (l *Live) UnmarshalBinary(data []byte) error {
	*l = Live{}
	if len(data) == 0 {
		return nil
	}
	if err := codec.Unmarshal(data, l.stored()...); err != nil {
		return err
	}
	l.believed = slices.Clone(l.measured)
	for _, row := range l.suspects {
		l.believed[row-l.forgotten] = math.NaN()
	}
	return nil
}

func (s *sample) MarshalBinary() ([]byte, error) {
	return codec.Marshal(s.row, s.value, s.level, s.suspect), nil
}

func (s *sample) UnmarshalBinary(data []byte) error {
	return codec.Unmarshal(data, &s.row, &s.value, &s.level, &s.suspect)
}

func (c *candidate) MarshalBinary() ([]byte, error) {
	return codec.Marshal(c.row, c.place, c.size), nil
}

func (c *candidate) UnmarshalBinary(data []byte) error {
	return codec.Unmarshal(data, &c.row, &c.place, &c.size)
}
