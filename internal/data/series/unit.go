package series

import (
	"strings"
	"time"
	"unicode"
)

// A unit is a suffix such as "MiB/s", as a multiple of one without a prefix.
type unit struct {
	base  string
	scale float64
}

var (
	largePrefixes = map[string]float64{
		"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15,
		"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50,
	}
	smallPrefixes = map[string]float64{"m": 1e-3, "\u00b5": 1e-6, "\u03bc": 1e-6, "n": 1e-9, "p": 1e-12}
)

// units holds the suffixes between which Grafana switches from cell to cell.
var units = func() map[string]unit {
	all := map[string]unit{
		"%": {base: "%", scale: 1}, "Mil": {base: "", scale: 1e6}, "Bil": {base: "", scale: 1e9}, "Tri": {base: "", scale: 1e12}, "Quadr": {base: "", scale: 1e15},
		"ns": {base: "s", scale: 1e-9}, "\u00b5s": {base: "s", scale: 1e-6}, "\u03bcs": {base: "s", scale: 1e-6}, "us": {base: "s", scale: 1e-6}, "ms": {base: "s", scale: 1e-3}, "s": {base: "s", scale: 1},
		"min": {base: "s", scale: 60}, "mins": {base: "s", scale: 60}, "hour": {base: "s", scale: 3600}, "hours": {base: "s", scale: 3600},
		"day": {base: "s", scale: 86400}, "days": {base: "s", scale: 86400}, "week": {base: "s", scale: 604800}, "weeks": {base: "s", scale: 604800},
	}
	for prefix, scale := range largePrefixes {
		for base := range strings.SplitSeq(",b,B,bit,b/s,B/s,bit/s,bps,Bps,p/s,pps,req/s,ops/s,H/s,Hz,W,Wh", ",") {
			all[prefix+base] = unit{base: base, scale: scale}
		}
	}
	// People who type mbps or mb mean millions, so only Grafana's own spellings get these.
	for prefix, scale := range smallPrefixes {
		for base := range strings.SplitSeq("B,b/s,B/s,p/s,req/s,ops/s,H/s,Hz,W,Wh", ",") {
			all[prefix+base] = unit{base: base, scale: scale}
		}
	}
	return all
}()

// counts holds the letters with which Grafana shortens a rate of things.
var counts = map[string]float64{"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "B": 1e9, "T": 1e12}

// cutUnit splits "12.5 MB/s" into its number and its unit.
func cutUnit(cell string) (string, unit) {
	end := len(cell)
	for end > 0 && !isDigit(cell[end-1]) {
		end--
	}
	if end == len(cell) {
		return cell, unit{scale: 1}
	}
	suffix := strings.TrimLeftFunc(cell[end:], unicode.IsSpace)
	spaced := len(suffix) < len(cell)-end
	prefix, base, _ := strings.Cut(suffix, " ")
	u, known := units[suffix]
	switch {
	case known && (spaced || u.base != "" || suffix == "K" || suffix == "k"): // "5G" is a name
		return cell[:end], u
	case counts[prefix] != 0 && periodOfUnit(base) != 0: // "1.2K req/s"
		return cell[:end], unit{base: base, scale: counts[prefix]}
	case spaced:
		return cell[:end], unit{base: suffix, scale: 1}
	}
	return cell, unit{scale: 1}
}

// periodsOfRates holds the words after the slash of a rate. Grafana's req/m is by the minute.
var periodsOfRates = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour, "d": day, "day": day,
}

// shortRates holds the rates that are written without a slash.
var shortRates = map[string]time.Duration{
	"rps": time.Second, "qps": time.Second, "reqps": time.Second, "wps": time.Second, "iops": time.Second,
	"rpm": time.Minute, "qpm": time.Minute, "reqpm": time.Minute, "opm": time.Minute, "wpm": time.Minute, "cpm": time.Minute,
}

// periodOfUnit returns the time by which a unit such as req/m counts, or 0 if it is no rate.
func periodOfUnit(base string) time.Duration {
	slash := strings.LastIndexByte(base, '/')
	if slash < 0 {
		return shortRates[base]
	}
	return periodsOfRates[base[slash+1:]]
}

// rateInName finds "req/min", "(req/m)" and "requests_per_minute" at the end of a name.
var rateInName = pattern(`(?i)(?:/ ?|(?:\b|_)per[ _-]?)([a-z]+)[)\]]?$`)

// periodOfName is periodOfUnit for the name of a column.
func periodOfName(name string) time.Duration {
	for _, text := range []string{name, words(name)} {
		if match := rateInName().FindStringSubmatch(text); match != nil {
			return periodsOfRates[strings.ToLower(match[1])]
		}
	}
	spaced := words(name)
	return shortRates[spaced[strings.LastIndexByte(spaced, ' ')+1:]]
}
