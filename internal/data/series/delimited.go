package series

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"
)

// readDelimited finds the signals in CSV, TSV and their like.
func readDelimited(t *Table, data []byte, o Options) (contents, error) {
	s, err := readSheet(t, data, o)
	if err != nil {
		return contents{}, err
	}
	roles := make([]role, len(s.names))
	for c := range roles {
		roles[c] = s.roleOf(c)
	}
	if err := s.checkOrientation(); err != nil {
		return contents{}, err
	}
	clock, err := s.readClock(roles)
	if err != nil {
		return contents{}, err
	}
	groups, err := s.split(roles, clock.times)
	if err != nil {
		return contents{}, err
	}
	tracks, err := clock.tracks(s, groups)
	if err != nil {
		return contents{}, err
	}
	t.Rows = s.rows()
	signals, err := s.signals(roles, groups, tracks)
	return contents{signals: signals, dated: clock.dated, wall: clock.wall}, err
}

// checkOrientation refuses a table whose times run along its first row.
func (s *sheet) checkOrientation() error {
	var first []string
	for c := range s.names {
		first = append(first, s.cell(0, c))
	}
	for _, row := range [][]string{s.names, first} {
		if t := tallyOf(row); len(row) > 3 && t[kindDate]+t[kindClock] >= len(row)-1 {
			return s.table.errorf("the times run along the first row; transpose the table, so that they run down a column")
		}
	}
	return nil
}

// signals makes one signal of each data column in each group of rows.
func (s *sheet) signals(roles []role, groups []group, tracks []*track) ([]*signal, error) {
	var data []int
	var unused, times []string
	for c, role := range roles {
		switch {
		case role == roleData, role != roleUsed && s.asked(c) && s.numeric(c):
			data = append(data, c)
		case role >= roleDate && role != roleUsed:
			times = append(times, s.names[c])
		case role == roleLabel || role == roleIndex, role == roleEmpty && !strings.HasPrefix(s.names[c], "column"):
			unused = append(unused, s.names[c])
		}
	}
	if s.doubt != nil && (len(data) == 0 || s.doubtAsked) {
		return nil, s.doubt
	}
	if s.doubt != nil {
		s.table.notef("On %s.", strings.TrimPrefix(s.doubt.Error(), s.table.Name+" "))
	}
	if len(data) == 0 {
		return nil, s.table.errorf("no column holds measurements: the columns (%s) are times, ids, text or empty", list(s.names))
	}
	if len(data)*len(groups) > maxColumns {
		return nil, s.table.errorf("there are %d series, more than the limit of %d", len(data)*len(groups), maxColumns)
	}
	if len(unused) > 0 {
		s.table.notef("Left out as ids, text or empty: %s.", list(unused))
	}
	if len(times) > 0 {
		s.table.notef("Left out as other times: %s (see --time-column).", list(times))
	}
	var signals []*signal
	for _, c := range data {
		column := sync.OnceValues(func() ([]float64, error) { return s.numbers(c) })
		for i, g := range groups {
			name := g.name + "/" + s.names[c]
			if g.name == "" {
				name = s.names[c]
			} else if len(data) == 1 {
				name = g.name
			}
			signals = append(signals, &signal{
				name: name, tags: append(slices.Clip(g.tags), s.names[c]), track: tracks[i],
				unit: func() (string, time.Duration) { return s.unitOf(c, g.name) },
				samples: func() ([]float64, error) {
					values, err := column()
					if err != nil {
						return nil, err
					}
					return gather(values, g.rows), nil
				},
			})
		}
	}
	return signals, nil
}

// unitOf returns the unit in a column's cells, once they have been read, and the time by
// which it counts. Failing that, the row of units, its name or its label may give the time.
func (s *sheet) unitOf(c int, label string) (base string, per time.Duration) {
	if s.bases[c] != "" {
		return s.bases[c], periodOfUnit(s.bases[c])
	}
	return "", cmp.Or(periodOfName(cellAt(s.unitRow, c)), periodOfName(s.names[c]), periodOfName(label))
}

// asked reports whether --columns takes a column by its own name, which makes
// it data whatever it looks like.
func (s *sheet) asked(c int) bool {
	named := func(term string) bool { return strings.EqualFold(tidy(term), s.names[c]) }
	return slices.ContainsFunc(s.options.Columns, func(item string) bool {
		sum := item[strings.IndexByte(item, '=')+1:]
		return named(item) || named(sum) || slices.ContainsFunc(strings.Split(sum, "+"), named)
	})
}

// gather returns the items at the given rows, which rise.
func gather[T any](all []T, rows []int32) []T {
	if len(rows) == len(all) {
		return all
	}
	some := make([]T, len(rows))
	for i, r := range rows {
		some[i] = all[r]
	}
	return some
}
