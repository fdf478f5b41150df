package series

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/troupe/troupe/internal/data/suspect"
)

// Suspects returns the rows of a column whose samples cannot be believed. What
// --gaps filled in is not a sample, and is never suspect.
func (t *Table) Suspects(column int) []int {
	c := t.Columns[column]
	if c.sampled != nil {
		return suspect.Rows(c.sampled)
	}
	return suspect.Rows(c.Values)
}

// SuspectNote names some suspect rows of a column, in a sentence without its full
// stop. It is empty if there are none.
func (t *Table) SuspectNote(column int, rows []int) string {
	return suspect.Note(t.Columns[column].Name, t.Columns[column].Values, rows, t.when)
}

// screenedNotes bounds the notes of a screen.
const screenedNotes = 10

// A screen takes glitches out of the samples that are about to be combined, since
// a mean or a sum would make one too small to be seen and leave it large enough to harm.
type screen struct {
	off     bool
	dated   bool
	notes   []string
	unnamed int // notes beyond those
}

// screened returns a signal's samples, in which the one before stands in for each glitch.
// Those of a step are judged from the samples up to its end, so that a backtest reads no later row.
// If the signal is a part of a sum, sizes returns that sum's stepSizes, and otherwise it is nil.
func (g *grid) screened(name string, p *placement, samples []float64, sizes func() []float64) []float64 {
	resampled := g.own != 0 && g.step > g.own
	// Among irregular events, such as transfers, a giant is no sign of a fault.
	if g.screen.off || !resampled && sizes == nil || !p.steady(usualStep([]*placement{p})) {
		return samples
	}
	values := make([]float64, 0, len(samples))
	places := make([]int, 0, len(samples)) // of those values, in the placement
	for i, sample := range p.order {
		if !math.IsNaN(samples[sample]) {
			values = append(values, samples[sample])
			places = append(places, i)
		}
	}
	history := suspect.Review(values)
	var glitches []int
	from := 0
	for i, place := range places {
		step := p.steps[place]
		if i+1 < len(places) && p.steps[places[i+1]] == step {
			continue
		}
		for _, glitch := range history.Glitches(values, from, i+1) {
			// An idle part of a sum may wake up, so it must also outweigh a row of all the parts.
			size := math.Abs(values[glitch])
			if sizes == nil || size > (sizes()[step]-size)/float64(i+1-from) {
				glitches = append(glitches, glitch)
			}
		}
		from = i + 1
	}
	when := func(i int) string { return g.screen.when(p.sorted[places[i]]) }
	g.screen.note(suspect.Note(name, values, glitches, when), "The sample before stands in for such a value in means and sums.")
	if sizes == nil {
		kept := slices.DeleteFunc(slices.Clone(history.Rows()), func(i int) bool { return slices.Contains(glitches, i) })
		g.screen.note(suspect.Note(name, values, kept, when), "Such a value stays in its step, since it might then have been a burst.")
	}
	if glitches == nil {
		return samples
	}
	samples = slices.Clone(samples)
	replaced := suspect.Replaced(values, glitches)
	for _, i := range glitches {
		samples[p.order[places[i]]] = replaced[i]
	}
	return samples
}

// stepSizes adds up the magnitudes of some signals' samples on each step.
func (g *grid) stepSizes(parts []*signal, placed map[*track]*placement) []float64 {
	sizes := make([]float64, g.length)
	for _, s := range parts {
		samples, err := s.samples()
		if err != nil {
			continue // which the sum reports when it comes to this part
		}
		p := placed[s.track]
		for i, sample := range p.order {
			if !math.IsNaN(samples[sample]) {
				sizes[p.steps[i]] += math.Abs(samples[sample])
			}
		}
	}
	return sizes
}

// note keeps a suspect.Note, unless it is empty, with what became of its samples.
func (s *screen) note(named, fate string) {
	switch {
	case named == "":
	case len(s.notes) == screenedNotes:
		s.unnamed++
	default:
		s.notes = append(s.notes, named+". "+fate)
	}
}

func (s *screen) when(nanoseconds int64) string {
	if s.dated {
		return time.Unix(0, nanoseconds).UTC().Format(time.RFC3339)
	}
	return time.Duration(nanoseconds).String()
}

func (s *screen) allNotes() []string {
	if s.unnamed == 0 {
		return s.notes
	}
	return append(s.notes, fmt.Sprintf("Left out %s on suspect values; choose the series with --columns.", count(s.unnamed, "more note")))
}
