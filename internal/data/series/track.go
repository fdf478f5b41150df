package series

import (
	"slices"
	"time"
)

// tracks returns the times of each group of rows, in UTC.
func (k *clock) tracks(s *sheet, groups []group) ([]*track, error) {
	tracks := make([]*track, len(groups))
	for i, g := range groups {
		var times []int64
		if k.times == nil {
			if float64(len(g.rows))*float64(s.options.Interval) > 5e18 {
				return nil, s.table.errorf("%d rows at --interval %v span more than the limit of 150 years", len(g.rows), s.options.Interval)
			}
			for r := range g.rows {
				times = append(times, int64(r)*int64(s.options.Interval))
			}
		} else {
			times = gather(k.times, g.rows)
		}
		// A count that starts again, as the hour of the day does, would fold the series onto itself.
		if !k.dated {
			for j := 2; j < len(times); j++ {
				if times[j] == times[0] && times[j-1] != times[0] {
					return nil, s.cellError(int(g.rows[j]), k.column, "starts the count again; take the rows in order with --time-column none and --interval, or split them with --series-by")
				}
			}
		}
		if k.wall && s.table.zone != nil {
			localise(times, s.table.zone)
		} else if j := clocksGoBack(times); k.wall && j > 0 && i == 0 {
			s.table.notef("An hour repeats from line %d; if the clocks went back, give --time-zone to keep both hours apart.", s.lines[g.rows[j]])
		}
		tracks[i] = &track{times: times}
	}
	return tracks, nil
}

// clocksGoBack returns the first time that comes an hour earlier than the pace before it implies, or 0.
func clocksGoBack(times []int64) int {
	for j := 2; j < len(times); j++ {
		if pace := times[j-1] - times[j-2]; pace > 0 && times[j] <= times[j-1] && times[j] == times[j-1]+pace-int64(time.Hour) {
			return j
		}
	}
	return 0
}

// localise turns wall times into UTC. When the clocks go back an hour repeats,
// and only the order of the rows tells the second pass from the first.
func localise(times []int64, zone *time.Location) {
	if times[0] > times[len(times)-1] {
		slices.Reverse(times)
		defer slices.Reverse(times)
	}
	for i, wall := range times {
		early, late := inZone(time.Unix(0, wall), zone)
		times[i] = early.UnixNano()
		if i > 0 && times[i] <= times[i-1] {
			times[i] = late.UnixNano()
		}
	}
}
