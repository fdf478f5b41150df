package series

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Years are bounded so that the difference of any two times fits a Duration.
const firstYear, lastYear = 1900, 2189

// A stamp is a date, a time of day or both, as a cell writes them. Whether
// 03/04 is in March is for the whole column to say, so the parts stay in order.
type stamp struct {
	parts    [3]int // the numbers of the date
	digits   [3]int // how many digits each has
	n        int    // how many there are
	month    int    // if it is named
	dotted   bool
	clock    time.Duration
	hasClock bool
	offset   time.Duration // east of UTC
	zoned    bool
}

// zoneHours holds the abbreviations that have one common meaning. CST, IST and
// BST have several.
var zoneHours = map[string]time.Duration{
	"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "kst": 9,
	"est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}

// calendarWords maps the names of months to their numbers, and of days to 0.
var calendarWords = func() map[string]int {
	words := map[string]int{"sept": 9, "st": 0, "nd": 0, "rd": 0, "th": 0, "at": 0}
	add := func(name string, month int) {
		name = strings.ToLower(name)
		words[name] = month
		words[name[:3]] = month
	}
	for m := time.January; m <= time.December; m++ {
		add(m.String(), int(m))
	}
	for d := range time.Weekday(7) {
		add(d.String(), 0)
	}
	return words
}()

// parseStamp reads the numbers, words and clock of a cell in any order. One
// pass serves ISO 8601 and local forms alike, where trying layouts in turn
// would cost a million-row file several seconds.
func parseStamp(cell string) (s stamp, ok bool) {
	for rest := cell; rest != ""; {
		switch c := rest[0]; {
		case isDigit(c):
			rest, ok = s.readNumber(rest)
		case (c == '+' || c == '-') && s.hasClock && (s.n == 0 || s.n == 3 || s.month != 0):
			rest, ok = s.readOffset(rest)
		case s.hasClock && (c|0x20 == 'a' || c|0x20 == 'p') && dottedHalfDay().MatchString(rest):
			ok = s.readWord(rest[:1] + "m")
			rest = ""
		case isLetter(c):
			end := 1
			for end < len(rest) && isLetter(rest[end]) {
				end++
			}
			ok = s.readWord(rest[:end])
			rest = rest[end:]
		case strings.IndexByte(" -/.,:@", c) >= 0:
			s.dotted = s.dotted || c == '.' && s.n == 1
			rest = rest[1:]
			ok = true
		default: // no-break spaces before AM and PM, and the marks of 2024年3月31日
			after := strings.TrimLeft(rest, "\u00a0\u202f年月日")
			ok = len(after) < len(rest)
			rest = after
		}
		if !ok {
			return s, false
		}
	}
	if s.month != 0 {
		return s, s.n == 2
	}
	// 1.234.567 is a number and 1.2.3 a version: a date has a year of 2 or 4 digits.
	short := s.digits[0] <= 2 && (s.digits[2] == 2 || s.digits[2] == 4) || s.digits[0] == 4 && s.digits[2] <= 2
	return s, s.n == 3 && s.digits[1] <= 2 && short || s.n == 0 && s.hasClock
}

var dottedHalfDay = pattern(`(?i)^[ap]\.\pZ?m\.$`) // "p. m."

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// leadingInt reads at most limit digits.
func leadingInt(text string, limit int) (value, digits int) {
	for digits < min(len(text), limit) && isDigit(text[digits]) {
		value = value*10 + int(text[digits]-'0')
		digits++
	}
	return value, digits
}

func (s *stamp) readNumber(text string) (rest string, ok bool) {
	value, digits := leadingInt(text, 9)
	rest = text[digits:]
	switch {
	case s.n == 3 || digits <= 2 && strings.HasPrefix(rest, ":"):
		return s.readClock(text)
	case digits == 8 && s.n == 0 && strings.HasPrefix(strings.Replace(rest, " ", "T", 1), "T"): // 20240331T1200
		s.parts = [3]int{value / 10000, value / 100 % 100, value % 100}
		s.digits = [3]int{4, 2, 2}
		s.n = 3
		return rest, true
	}
	s.parts[s.n] = value
	s.digits[s.n] = digits
	s.n++
	return rest, digits <= 4
}

// readClock reads hours, and then minutes, seconds and a fraction if they are there.
func (s *stamp) readClock(text string) (rest string, ok bool) {
	if s.hasClock {
		return "", false
	}
	s.hasClock = true
	mark := ":"
	if _, digits := leadingInt(text, 2); dottedClock(text[digits:]) {
		mark = "."
	}
	for i, size := range [...]time.Duration{time.Hour, time.Minute, time.Second} {
		if i > 0 {
			text = strings.TrimPrefix(text, mark)
		}
		value, digits := leadingInt(text, 2)
		if digits == 0 {
			return text, s.clock <= 24*time.Hour
		}
		if value > 60 || i == 1 && value == 60 { // a second may leap
			return "", false
		}
		s.clock += time.Duration(value) * size
		text = text[digits:]
	}
	if len(text) > 1 && (text[0] == '.' || text[0] == ',') && isDigit(text[1]) {
		value, digits := leadingInt(text[1:], 9)
		s.clock += time.Duration(value) * time.Duration(math.Pow10(9-digits))
		text = strings.TrimLeft(text[1:], "0123456789")
	}
	return text, s.clock <= 24*time.Hour
}

// dottedClock reports whether the text after the hour is .30 or .30.00, as in Finland and Denmark.
func dottedClock(text string) bool {
	return (len(text) == 3 || len(text) == 6 && text[3] == '.') && text[0] == '.'
}

var zoneName = pattern(`^ ([A-Z]{3,5}|\([\pL ]+\))$`)

func (s *stamp) readOffset(text string) (rest string, ok bool) {
	hours, digits := leadingInt(text[1:], 2)
	rest = strings.TrimPrefix(text[1+digits:], ":")
	minutes, more := leadingInt(rest, 2)
	s.offset = time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute
	s.zoned = true
	if text[0] == '-' {
		s.offset = -s.offset
	}
	rest = rest[more:]
	if rest != "" && zoneName().MatchString(rest) {
		rest = "" // the zone's name adds nothing to its offset
	}
	return rest, digits > 0 && hours <= 14 && minutes < 60
}

func (s *stamp) readWord(word string) bool {
	switch word { // ISO 8601 is the common case
	case "T":
		return s.n == 3
	case "Z":
		s.zoned = true
		return s.hasClock
	}
	word = strings.ToLower(word)
	if word == "am" || word == "pm" {
		valid := s.hasClock && s.clock < 13*time.Hour
		s.clock %= 12 * time.Hour
		if word == "pm" {
			s.clock += 12 * time.Hour
		}
		return valid
	}
	if hours, ok := zoneHours[word]; ok {
		s.offset = hours * time.Hour
		s.zoned = true
		return true
	}
	month, ok := calendarWords[word]
	if month != 0 {
		s.month = month
	}
	return ok || word == "t" && s.n == 3
}

// plain reports whether the date reads the same under every order.
func (s *stamp) plain() bool { return s.digits[0] == 4 || s.month != 0 }

// orders lists the date orders that people use for a date of this shape.
func (s *stamp) orders() []string {
	switch {
	case s.plain():
		return []string{"ymd"}
	case s.dotted:
		return []string{"dmy"}
	case s.digits[2] == 4:
		return []string{"dmy", "mdy"}
	}
	return []string{"dmy", "mdy", "ymd"}
}

// unix returns the time in nanoseconds since the epoch, as if in UTC when the
// stamp names no zone. It reports false if there is no such date.
func (s *stamp) unix(order string) (int64, bool) {
	var year, month, day int
	switch p := s.parts; {
	case s.month != 0 && s.digits[0] == 4:
		year = p[0]
		month = s.month
		day = p[1]
	case s.month != 0:
		day = p[0]
		month = s.month
		year = p[1]
	case s.digits[0] == 4 || order == "ymd":
		year = p[0]
		month = p[1]
		day = p[2]
	case order == "dmy":
		day = p[0]
		month = p[1]
		year = p[2]
	case order == "mdy":
		month = p[0]
		day = p[1]
		year = p[2]
	}
	if year < 100 && s.digits[0] != 4 && s.digits[1] != 4 && s.digits[2] != 4 {
		year = fullYear(year)
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	valid := firstYear <= year && year <= lastYear && 1 <= month && month <= 12 && date.Day() == day
	return date.UnixNano() + int64(s.clock-s.offset), valid
}

// fullYear reads two digits as POSIX does: 69 is 1969, and 68 is 2068.
func fullYear(short int) int { return 1969 + (short+31)%100 }

// parseCompact reads a date of 8, 12 or 14 digits, such as 202403311200. As
// epoch times, those lengths would mean the 1970s or the distant future.
func parseCompact(cell string) (int64, bool) {
	const layout = "20060102150405"
	if n := len(cell); n != 8 && n != 12 && n != 14 || !allDigits(cell) {
		return 0, false
	}
	t, err := time.Parse(layout[:len(cell)], cell)
	return t.UnixNano(), err == nil && 1980 <= t.Year() && t.Year() < 2100
}

// parseEpoch reads seconds, milliseconds, microseconds or nanoseconds since
// 1970. The size tells which, for any time from 1973 to 2128.
func parseEpoch(cell string) (int64, bool) {
	whole, err := strconv.ParseInt(cell, 10, 64)
	v := float64(whole)
	if err != nil {
		var ok bool
		v, ok = parseNumber(cell, '.')
		if !ok {
			v, _ = parseNumber(cell, ',')
		}
	}
	for _, ns := range [...]int64{1e9, 1e6, 1e3, 1} {
		switch total := v * float64(ns); {
		case total < 1e17 || total >= 5e18:
		case err == nil:
			return whole * ns, true
		default: // a float64 of this size resolves microseconds
			return int64(math.Round(total/1e3)) * 1e3, true
		}
	}
	return 0, false
}

// parseInstant reads one time, with no column to settle its date order.
func parseInstant(text, order string, zone *time.Location) (time.Time, bool) {
	ns, ok := parseCompact(text)
	if !ok {
		ns, ok = parsePeriod(text)
	}
	if !ok {
		ns, ok = parseEpoch(text)
		if ok {
			return time.Unix(0, ns), true
		}
		s, parsed := parseStamp(text)
		if orders := s.orders(); order == "" && len(orders) == 1 {
			order = orders[0]
		}
		ns, ok = s.unix(order)
		if !parsed || s.zoned {
			return time.Unix(0, ns), ok && parsed
		}
	}
	early, _ := inZone(time.Unix(0, ns), zone)
	return early, ok
}
