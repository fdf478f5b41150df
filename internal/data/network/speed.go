package network

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// speed returns the Mbit/s of a link that has no mbps attribute, or 0 if the
// file does not tell, and a note if the figure rests on an assumption.
func speed(r *record) (mbps float64, assumption string) {
	if bits, ok := r.first("linkspeedraw").number(); ok {
		return bits / 1e6, ""
	}
	if modules := r.list("module"); len(modules) > 0 {
		return slices.Max(modules), "links with no installed capacity, given that of their largest module"
	}
	return labelSpeed(strings.ToLower(r.first("linklabel", "label").text)), "link speeds read from their labels"
}

var (
	rateLabel    = regexp.MustCompile(`^(?:(\d+) ?[x×] ?)?(\d+(?:\.\d+)?) ?([kmgt])(?:bps|b(?:it)?/s|bit|b?e|ige)$`)
	opticalLabel = regexp.MustCompile(`^(oc|stm)[- ]?(\d+)c?(?:$|[/ ])`)

	// An OC-n carrier is n × 51.84 Mbit/s, and STM-n is OC-3n.
	unitKbps = map[string]float64{"k": 1, "m": 1e3, "g": 1e6, "t": 1e9, "oc": 51_840, "stm": 155_520}
)

// labelSpeed reads labels such as "2 x 10 gbps" and "oc192/stm64". It returns 0
// for any other, such as "<10 gbps" or "34-155 mbit/s".
func labelSpeed(label string) float64 {
	if m := opticalLabel.FindStringSubmatch(label); m != nil {
		level, _ := strconv.ParseFloat(m[2], 64) // the pattern admits only numbers
		return level * unitKbps[m[1]] / 1e3
	}
	if m := rateLabel.FindStringSubmatch(label); m != nil {
		count, _ := strconv.ParseFloat(m[1], 64)
		rate, _ := strconv.ParseFloat(m[2], 64)
		return max(count, 1) * rate * unitKbps[m[3]] / 1e3
	}
	return 0
}
