package bigru

import (
	"slices"
	"testing"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/numeric/random"
)

func TestFineTuningGoesOnOnlyWhereItGains(t *testing.T) {
	s := small("relative")
	s.TuningGain = 0.05
	f := NewFitter(s, 1, forecast.Slices{Rows: 1000, Train: 1000}.Client(2))
	const windows = 4 * judgedWindows
	stopsEarly := func(shared []float32) bool {
		trial := f.tune(shared, shared, random.New(1, "personal"), windows/4)
		return slices.Equal(f.personalise(shared, windows), trial)
	}
	untrained := f.Start(1)
	if stopsEarly(untrained) {
		t.Error("it stopped on weights that had everything to learn")
	}
	if !stopsEarly(f.tune(untrained, untrained, random.New(2, "earlier"), 8*windows)) {
		t.Error("it went on with weights that were fitted to the client already")
	}
}
