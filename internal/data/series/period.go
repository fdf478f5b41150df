package series

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The ways to name a week, a month, a quarter or a half year, in lower case.
// Each has the groups year and part, and perhaps a letter for the kind of part.
var periodForms = []func() *regexp.Regexp{
	pattern(`^(?P<year>\d{4})[-/年](?P<part>\d\d?)月?$`),
	pattern(`^(?P<part>\d\d?)[-/](?P<year>\d{4})$`),
	pattern(`^(?P<year>\d{4})[-/_ ]?(?P<kind>[wmqhs])(?P<part>\d\d?)$`),
	pattern(`^(?P<kind>[qh])(?P<part>\d)[-/_ ]?(?P<year>\d{4})$`),
	pattern(`^(?P<part>\d)(?P<kind>[qh])[-/_ ]?(?P<year>\d{4})$`),
	pattern(`^(?P<part>[a-z]{3,9})\.?,?[-/ ]?(?P<year>\d{4})$`),
	pattern(`^(?P<year>\d{4})[-/ ](?P<part>[a-z]{3,9})$`),
}

// parsePeriod returns the wall time at which a period such as 2024-01, Jan 2024,
// 2024-Q1 or 2024-W05 starts.
func parsePeriod(cell string) (int64, bool) {
	if len(cell) < len("2024q1") || len(cell) > len("september, 2024") || strings.Trim(cell, "0123456789.") == "" {
		return 0, false // as most cells are, at far less cost
	}
	cell = strings.ToLower(cell)
	for _, form := range periodForms {
		match := form().FindStringSubmatch(cell)
		if match == nil {
			continue
		}
		kind := "m"
		if i := form().SubexpIndex("kind"); i >= 0 {
			kind = match[i]
		}
		return periodStart(match[form().SubexpIndex("year")], kind, match[form().SubexpIndex("part")])
	}
	return 0, false
}

func isPeriod(cell string) bool {
	_, ok := parsePeriod(cell)
	return ok
}

// monthsOfKind holds the length of a month, a quarter, and a half year or semester.
var monthsOfKind = map[string]int{"m": 1, "q": 3, "h": 6, "s": 6}

// periodStart returns the start of a part of a year, counted from 1 or named.
func periodStart(yearText, kind, partText string) (int64, bool) {
	year, err := strconv.Atoi(yearText)
	if err != nil || year < firstYear || year > lastYear {
		return 0, false
	}
	part, err := strconv.Atoi(partText)
	if err != nil && kind == "m" {
		part = calendarWords[partText]
	}
	if kind == "w" { // ISO 8601: the first week is the one with 4 January
		monday := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC).Truncate(week).AddDate(0, 0, 7*(part-1))
		_, number := monday.ISOWeek()
		return monday.UnixNano(), number == part
	}
	months := monthsOfKind[kind]
	start := time.Date(year, time.Month(1+(part-1)*months), 1, 0, 0, 0, 0, time.UTC)
	return start.UnixNano(), part >= 1 && part*months <= 12
}

// parseBarePeriod reads 2024, 202401, 01.2024 and Excel's Jan-24, which are periods only
// under a name that says so.
func parseBarePeriod(cell string) (int64, bool) {
	cell = strings.TrimSuffix(strings.ToLower(cell), ".0")
	switch {
	case len(cell) == len("2024"):
		return periodStart(cell, "m", "1")
	case len(cell) == len("202401") && allDigits(cell):
		return periodStart(cell[:4], "m", cell[4:])
	case len(cell) == len("01.2024") && cell[2] == '.':
		return periodStart(cell[3:], "m", cell[:2])
	case len(cell) == len("jan-24") && isLetter(cell[0]) && allDigits(cell[4:]):
		year, _ := leadingInt(cell[4:], 2)
		return periodStart(strconv.Itoa(fullYear(year)), "m", cell[:3])
	}
	return 0, false
}

var (
	periodName = pattern(`^((fiscal|calendar) )?(year|yr|jahr|month|monat|year ?month|yyyymm|period|ds|date|datum|time)$`)
	// kindOfName holds the columns that may go with one of years.
	kindOfName = map[string]string{"month": "m", "monat": "m", "quarter": "q", "qtr": "q", "half": "h", "week": "w"}
)

// periods is where a sheet has its periods.
type periods struct {
	column int
	parse  func(cell string) (int64, bool)
	// With years in that column, these may have the part of the year and the day of the month. Otherwise they are -1.
	part, day int
}

// findPeriods returns the columns that time the rows by weeks, months or years,
// or nil. The column that timeColumn chose, if any, comes first.
func (s *sheet) findPeriods(roles []role, chosen int) *periods {
	given := s.options.TimeColumn != ""
	if s.table.format1 || given && chosen < 0 || chosen >= 0 && (roles[chosen] == roleEpoch || tallyOf(s.head(chosen)).kind() >= kindDate) {
		return nil
	}
	for c := range roles {
		if given && c != chosen {
			continue
		}
		cells := s.head(c)
		// A billing month beside the time of each row is a label.
		elapsedChosen := chosen >= 0 && c != chosen && roles[chosen] == roleElapsed
		found := &periods{column: c, parse: parsePeriod, part: -1, day: -1}
		if !elapsedChosen && (most(cells, parsePeriod) || c == chosen && slices.ContainsFunc(cells, isPeriod)) && (c == chosen || s.options.Interval == 0 || !repeatsOften(cells)) {
			return found
		}
		if s.options.Interval != 0 || !given && !periodName().MatchString(words(s.names[c])) || !most(cells, parseBarePeriod) {
			continue
		}
		found.parse = parseBarePeriod
		if len(strings.TrimSuffix(cells[0], ".0")) == len("2024") {
			found.part = slices.IndexFunc(s.names, func(name string) bool { return kindOfName[words(name)] != "" })
		}
		if found.part >= 0 && kindOfName[words(s.names[found.part])] == "m" {
			found.day = slices.IndexFunc(s.names, func(name string) bool { return words(name) == "day" })
		}
		if found.part >= 0 || !elapsedChosen {
			return found
		}
	}
	return nil
}

func repeatsOften(cells []string) bool {
	return 2*len(slices.Compact(slices.Clone(cells))) <= len(cells)
}

// readPeriods times each row by the start of its period.
func (s *sheet) readPeriods(roles []role, p *periods) (clock, error) {
	s.dropUntimed(p.column)
	k := clock{column: p.column, times: make([]int64, s.rows()), dated: true, wall: true}
	for r := range k.times {
		ns, err := s.periodOf(r, p)
		if err != nil {
			return clock{}, err
		}
		k.times[r] = ns
	}
	for _, c := range []int{p.column, p.part, p.day} {
		if c >= 0 {
			roles[c] = roleUsed
		}
	}
	if p.day < 0 {
		return k, nil
	}
	return k, k.addTimeOfDay(s, roles)
}

func (s *sheet) periodOf(r int, p *periods) (int64, error) {
	ns, ok := p.parse(s.cell(r, p.column))
	if !ok {
		return 0, s.cellError(r, p.column, "is not a period like the others in the column, from %d to %d", firstYear, lastYear)
	}
	if p.part < 0 {
		return ns, nil
	}
	name := words(s.names[p.part])
	kind := kindOfName[name]
	part := strings.ToLower(s.cell(r, p.part))
	if kind != "m" {
		part = strings.TrimPrefix(part, kind)
	}
	ns, ok = periodStart(strconv.Itoa(time.Unix(0, ns).UTC().Year()), kind, part)
	if !ok {
		return 0, s.cellError(r, p.part, "is not a %s of a year", name)
	}
	if p.day < 0 {
		return ns, nil
	}
	number, err := strconv.Atoi(s.cell(r, p.day))
	date := time.Unix(0, ns).UTC().AddDate(0, 0, number-1)
	if err != nil || date.Day() != number {
		return 0, s.cellError(r, p.day, "is not a day of its month")
	}
	return date.UnixNano(), nil
}
