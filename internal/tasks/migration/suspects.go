package migration

import (
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/data/suspect"
)

// impossible returns the first slot of a chain's traffic whose figure is missing or out of
// range, or -1. It lets pass what a counter gives when it wraps or is reset: a suspect
// figure, of either sign, that is larger than any of those that are believed.
func impossible(mbps []float64) int {
	outside := func(x float64) bool { return !(x >= 0 && x <= maxValue) }
	if !slices.ContainsFunc(mbps, outside) {
		return -1
	}
	believed := suspect.Without(mbps, suspect.Rows(mbps))
	var most float64
	for _, x := range believed {
		if x > most {
			most = x
		}
	}
	for slot, x := range mbps {
		wrapped := math.IsNaN(believed[slot]) && math.Abs(x) > most && math.Abs(x) <= forecast.MaxValue
		if outside(x) && !wrapped {
			return slot
		}
	}
	return -1
}

// measurable returns a chain's traffic with a gap for each figure that is too large to work with.
func measurable(mbps []float64) []float64 {
	mbps = slices.Clone(mbps)
	for slot, x := range mbps {
		if math.Abs(x) > forecast.MaxValue {
			mbps[slot] = math.NaN()
		}
	}
	return mbps
}

// suspectNotes names the suspect figures of some traffic, in a note for each chain that has any.
func (s *scenario) suspectNotes(traffic migration.Traffic, when func(slot int) string) []string {
	var notes []string
	for c, chain := range s.model.Chains {
		mbps := traffic.Column(c)
		if slots := suspect.Rows(mbps); len(slots) > 0 {
			notes = append(notes, suspect.Note(chain.ID, mbps, slots, when)+". The value before stands in for a suspect one.")
		}
	}
	return notes
}

// stuckNotes names the chains whose traffic seems dead. They still need hosts, unlike a forecast that can be withheld.
func (s *scenario) stuckNotes(traffic migration.Traffic, when func(slot int) string) []string {
	var notes []string
	for c, chain := range s.model.Chains {
		column := forecast.Column{Name: chain.ID, Values: traffic.Column(c)}
		notes = append(notes, stuckNote(column.Dead(when))...)
	}
	return notes
}

// stuckNote returns the note on a chain that seems dead for a reason, or none without one.
func stuckNote(reason string) []string {
	if reason == "" {
		return nil
	}
	return []string{reason + ". Its chain is planned for that traffic, so check its meter."}
}

// trafficNotes are all the notes on some traffic's values.
func (s *scenario) trafficNotes(traffic migration.Traffic, when func(slot int) string) []string {
	return slices.Concat(s.suspectNotes(traffic, when), s.stuckNotes(traffic, when))
}

// mostNamedChains bounds the notes under a table, since the log has them all.
const mostNamedChains = 5

// tableNotes are those on suspect figures under the closing table.
func (s *scenario) tableNotes() []string {
	named := s.suspectNotes(s.traffic, s.slotName)
	if len(named) == 0 {
		return nil
	}
	notes := []string{"No method is trained, tuned or scored on a suspect value."}
	notes = append(notes, named[:min(len(named), mostNamedChains)]...)
	if more := len(named) - mostNamedChains; more > 0 {
		notes = append(notes, fmt.Sprintf("The log names those of %d more chains.", more))
	}
	return notes
}

func (s *scenario) slotName(slot int) string { return fmt.Sprintf("slot %d (%s)", slot, s.when(slot)) }
