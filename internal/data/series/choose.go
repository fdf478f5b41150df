package series

import (
	"regexp"
	"slices"
	"strings"
)

// A pick is a column of the table: one signal, or the sum of several.
type pick struct {
	name  string
	parts []*signal
	asked bool // by its own name, so it must not be left out for being empty
}

// choose applies --columns.
func choose(t *Table, signals []*signal, items []string) ([]pick, error) {
	seen := namer{}
	for _, s := range signals {
		s.name = seen.unique(s.name)
	}
	if len(items) == 0 {
		items = []string{"*"}
	}
	var picks []pick
	for _, item := range items {
		item = tidy(item)
		// A name may itself hold = or +, so the whole item is tried first.
		if found := match(signals, item); len(found) > 0 {
			for _, s := range found {
				picks = append(picks, pick{name: s.name, parts: []*signal{s}, asked: strings.EqualFold(s.name, item)})
			}
			continue
		}
		name, sum, renamed := strings.Cut(item, "=")
		if !renamed || name == "" {
			name = item
			sum = item
		}
		parts, err := addends(t, signals, sum)
		if err != nil {
			return nil, err
		}
		picks = append(picks, pick{name: tidy(name), parts: parts, asked: true})
	}
	taken := namer{}
	for _, p := range picks {
		if taken.unique(p.name) != p.name {
			return nil, t.errorf("--columns gives %s twice", quote(p.name))
		}
	}
	return picks, nil
}

// addends returns the signals that A+B names, each once.
func addends(t *Table, signals []*signal, sum string) ([]*signal, error) {
	if found := match(signals, tidy(sum)); len(found) > 0 {
		return found, nil
	}
	var parts []*signal
	added := map[*signal]bool{}
	for term := range strings.SplitSeq(sum, "+") {
		found := match(signals, tidy(term))
		if len(found) == 0 {
			names := make([]string, len(signals))
			for i, s := range signals {
				names[i] = s.name
			}
			return nil, t.unknown("--columns", tidy(term), names)
		}
		for _, s := range found {
			if !added[s] {
				parts = append(parts, s)
				added[s] = true
			}
		}
	}
	return parts, nil
}

// match returns the signal that a term names; failing that, those that have it
// as a tag; failing that, those whose names fit it as a pattern.
func match(signals []*signal, term string) (found []*signal) {
	same := func(name string) bool { return strings.EqualFold(name, term) }
	if i := slices.IndexFunc(signals, func(s *signal) bool { return same(s.name) }); i >= 0 && term != "*" {
		return signals[i : i+1]
	}
	var glob *regexp.Regexp
	if strings.Contains(term, "*") {
		glob, _ = regexp.Compile("(?i)^" + strings.ReplaceAll(regexp.QuoteMeta(term), `\*`, ".*") + "$")
	}
	for _, s := range signals {
		if term == "*" || slices.ContainsFunc(s.tags, same) || glob != nil && glob.MatchString(s.name) {
			found = append(found, s)
		}
	}
	return found
}
