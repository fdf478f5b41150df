package series

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync"
	"time"
)

func offsetAt(when time.Time, zone *time.Location) time.Duration {
	_, seconds := when.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// wallTime returns what a zone's clocks show at an instant, written as UTC.
func wallTime(when time.Time, zone *time.Location) time.Time {
	return when.Add(offsetAt(when, zone)).UTC()
}

// inZone returns the instants at which a zone's clocks show a wall time. They
// differ only in the hour that repeats when the clocks go back.
func inZone(wall time.Time, zone *time.Location) (early, late time.Time) {
	before := offsetAt(wall.Add(-day), zone)
	after := offsetAt(wall.Add(day), zone)
	early = wall.Add(-before)
	late = wall.Add(-after)
	switch {
	case before == after || offsetAt(late, zone) != after:
		return early, early
	case offsetAt(early, zone) != before:
		return late, late
	}
	return early, late
}

// changesClocks reports whether a zone's offset changes at any time after ns.
func changesClocks(zone *time.Location, ns int64) bool {
	_, end := time.Unix(0, ns).In(zone).ZoneBounds()
	return !end.IsZero()
}

func fixedZone(offset time.Duration) *time.Location {
	if offset == 0 {
		return time.UTC
	}
	return time.FixedZone("", int(offset/time.Second))
}

// summerTimeZones has one zone for each common pair of an offset and a rule for
// summer time. A file that fits one of them goes on by its rule.
var summerTimeZones = sync.OnceValue(func() (zones []*time.Location) {
	for _, name := range []string{
		"Europe/London", "Europe/Berlin", "Europe/Helsinki", "Asia/Jerusalem", "Africa/Cairo",
		"America/St_Johns", "America/Halifax", "America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles",
		"America/Anchorage", "America/Santiago", "Australia/Adelaide", "Australia/Sydney", "Pacific/Auckland",
	} {
		if zone, err := time.LoadLocation(name); err == nil {
			zones = append(zones, zone)
		}
	}
	return zones
})

// zoneOfMidnights returns the zone in which rising times are all midnights, if
// their time of day in UTC changes. Otherwise it is nil.
func zoneOfMidnights(times []int64) *time.Location {
	if !slices.ContainsFunc(times, func(ns int64) bool { return (ns-times[0])%int64(day) != 0 }) {
		return nil
	}
	for _, zone := range summerTimeZones() {
		if !slices.ContainsFunc(times, func(ns int64) bool { return timeOfDay(wallTime(time.Unix(0, ns), zone)) != 0 }) {
			return zone
		}
	}
	return nil
}

// An offsetLog gathers the offsets from UTC that a file's times are written with.
type offsetLog []offsetRun

// An offsetRun is rows of one offset, and the earliest and latest of their times.
type offsetRun struct {
	from, to int64
	offset   time.Duration
}

func (l *offsetLog) add(ns int64, offset time.Duration) {
	if len(*l) > 0 {
		// A jump may pass over a whole summer, which another series of the file has.
		run := &(*l)[len(*l)-1]
		if run.offset == offset && run.from-int64(week) <= ns && ns <= run.to+int64(week) {
			run.from = min(run.from, ns)
			run.to = max(run.to, ns)
			return
		}
	}
	*l = append(*l, offsetRun{from: ns, to: ns, offset: offset})
}

// zone returns the zone that the offsets show. It is nil if they are all 0, or
// are those of several places.
func (l offsetLog) zone() *time.Location {
	slices.SortFunc(l, func(a, b offsetRun) int { return cmp.Compare(a.from, b.from) })
	runs := []offsetRun{l[0]}
	for _, next := range l[1:] {
		run := &runs[len(runs)-1]
		switch {
		case next.offset == run.offset:
			run.to = max(run.to, next.to)
		case next.from <= run.to, (next.offset - run.offset).Abs() > time.Hour, len(runs) > 1 && next.from-run.from < int64(week):
			return nil
		default:
			runs = append(runs, next)
		}
	}
	if len(runs) == 1 && runs[0].offset == 0 {
		return nil
	}
	if len(runs) == 1 {
		return fixedZone(runs[0].offset)
	}
	for _, zone := range summerTimeZones() {
		differs := func(run offsetRun) bool {
			return offsetAt(time.Unix(0, run.from), zone) != run.offset || offsetAt(time.Unix(0, run.to), zone) != run.offset
		}
		if !slices.ContainsFunc(l, differs) {
			return zone
		}
	}
	return zoneOfRuns(runs)
}

// zoneOfRuns returns a zone whose clocks change halfway between runs, and
// never after the last. Package time takes such a zone only as a TZif file (RFC 8536).
func zoneOfRuns(runs []offsetRun) *time.Location {
	var changes, kinds, records []byte
	var offsets []time.Duration
	for i, run := range runs {
		if !slices.Contains(offsets, run.offset) {
			offsets = append(offsets, run.offset)
			records = binary.BigEndian.AppendUint32(records, uint32(run.offset/time.Second))
			records = append(records, 0, 0) // not summer time, and no name
		}
		if i > 0 {
			changes = binary.BigEndian.AppendUint64(changes, uint64(time.Unix(0, runs[i-1].to/2+run.from/2).Unix()))
			kinds = append(kinds, byte(slices.Index(offsets, run.offset)))
		}
	}
	header := func(counts ...int) []byte {
		text := append([]byte("TZif2"), make([]byte, 15)...)
		for _, n := range counts {
			text = binary.BigEndian.AppendUint32(text, uint32(n))
		}
		return text
	}
	emptyVersion1 := header(0, 0, 0, 0, 0, 0)
	file := slices.Concat(emptyVersion1, header(0, 0, 0, len(kinds), len(offsets), 1), changes, kinds, records, []byte{0})
	zone, err := time.LoadLocationFromTZData("", file)
	if err != nil {
		return nil
	}
	return zone
}
