package network

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// speed returns the Mbit/s of a link that has no mbps attribute, or 0 if the
// file does not tell, and a note if the figure rests on an assumption.
func (b *builder) speed(r *record) (mbps float64, assumption string) {
	if bits, ok := r.first("linkspeedraw").number(); ok {
		return bits / 1e6, ""
	}
	if modules := r.list("module"); len(modules) > 0 {
		b.unbuilt++
		return slices.Max(modules), "links with no installed capacity, given that of their largest module"
	}
	const labelled = "link speeds read from their labels"
	if b.literal {
		return statedSpeed(strings.ToLower(r.first("linklabel", "label").text)), labelled
	}
	for _, name := range []string{"linklabel", "label", "linktype", "type"} {
		label := strings.ToLower(r.first(name).text)
		if name == "label" && edgeName.MatchString(label) || radioType.MatchString(label) {
			continue
		}
		if mbps := labelSpeed(label); mbps > 0 {
			return mbps, labelled
		}
	}
	return 0, ""
}

var (
	rateLabel    = regexp.MustCompile(`^(?:(\d+) ?[x×] ?)?(\d+(?:\.\d+)?) ?([kmgt])(?:bps|b(?:it)?/s|bit|b?e|ige)$`)
	opticalLabel = regexp.MustCompile(`^(oc|stm)[- ]?(\d+)c?(?:$|[/ ])`)

	bundleLabel   = newPattern(`^(\d+) ?[x×*] ?(.+)$`)
	ethernetLabel = newPattern(`^(\d+(?:\.\d+)?)?[- ]?(?:gb?e|gig[- ]?e|(?:g|gig|gigabit|gbps|gb/s|gbit/s)[- ]?ethernet|gbase-\w+)$`)
	baseLabel     = newPattern(`^(\d+)base-\w+$`)
	shortLabel    = newPattern(`^(\d+(?:\.\d+)?) ?g$`)

	// edgeName matches what drawing programs call their links, which is no E1 or T3 carrier.
	edgeName = regexp.MustCompile(`^[et]\d$`)
	// radioType matches a generation of mobile networks, or a band of Wi-Fi.
	radioType = regexp.MustCompile(`^(2\.4|[2-6]) ?g$`)

	// An OC-n carrier is n × 51.84 Mbit/s, and STM-n is OC-3n.
	unitKbps = map[string]float64{"k": 1, "m": 1e3, "g": 1e6, "t": 1e9, "oc": 51_840, "stm": 155_520}

	// carrierMbps has the carriers whose names do not give their rates. An OTU has that of its payload.
	carrierMbps = map[string]float64{
		"fe": 100, "faste": 100, "fastethernet": 100, "xge": 10_000, "tengige": 10_000, "tengigabitethernet": 10_000,
		"t1": 1.544, "ds1": 1.544, "t3": 44.736, "ds3": 44.736, "e1": 2.048, "e3": 34.368,
		"otu1": 2488.32, "otu2": 9953.28, "otu3": 39_813.12, "otu4": 100_000,
	}
)

// labelSpeed reads a label in lower case that gives a rate or names a carrier, or several of
// one. It returns 0 for any other, such as "<10 gbps" or "34-155 mbit/s".
func labelSpeed(label string) float64 {
	count := 1.0
	if m := bundleLabel().FindStringSubmatch(label); m != nil {
		count = max(matchedNumber(m[1]), 1)
		label = m[2]
	}
	if m := shortLabel().FindStringSubmatch(label); m != nil {
		return count * matchedNumber(m[1]) * 1e3
	}
	return count * max(statedSpeed(label), carrierSpeed(label))
}

// statedSpeed reads labels such as "2 x 10 gbps" and "oc192/stm64", as runs of format 1 did.
func statedSpeed(label string) float64 {
	if m := rateLabel.FindStringSubmatch(label); m != nil {
		return max(matchedNumber(m[1]), 1) * matchedNumber(m[2]) * unitKbps[m[3]] / 1e3
	}
	return opticalSpeed(label)
}

func opticalSpeed(label string) float64 {
	if m := opticalLabel.FindStringSubmatch(label); m != nil {
		return matchedNumber(m[2]) * unitKbps[m[1]] / 1e3
	}
	return 0
}

// carrierSpeed reads the name of a carrier, such as "oc-48", "ge" or "ds3".
func carrierSpeed(name string) float64 {
	if m := ethernetLabel().FindStringSubmatch(name); m != nil && m[1] == "" {
		return 1e3
	} else if m != nil {
		return matchedNumber(m[1]) * 1e3
	}
	if m := baseLabel().FindStringSubmatch(name); m != nil {
		return matchedNumber(m[1])
	}
	return max(opticalSpeed(name), carrierMbps[separators.Replace(name)])
}

// matchedNumber reads digits that a pattern has matched. It gives 0 for none.
func matchedNumber(digits string) float64 {
	number, _ := strconv.ParseFloat(digits, 64)
	return number
}
