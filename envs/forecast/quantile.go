package forecast

import (
	"math"
	"slices"
)

const (
	// Quantile is the share of values that an upper forecast should cover.
	Quantile = 0.95
	// CalibrationRows is how many of the latest errors an upper forecast is fitted to.
	CalibrationRows = 500
)

// RollingQuantile returns, for each row, the Quantile of the CalibrationRows that end
// with it. It is NaN where fewer than so many of those are numbers.
func RollingQuantile(values []float64, least int) []float64 {
	quantiles := make([]float64, len(values))
	var latest []float64 // in order of size
	for i, x := range values {
		if !math.IsNaN(x) {
			at, _ := slices.BinarySearch(latest, x)
			latest = slices.Insert(latest, at, x)
		}
		if old := i - CalibrationRows; old >= 0 && !math.IsNaN(values[old]) {
			at, _ := slices.BinarySearch(latest, values[old])
			latest = slices.Delete(latest, at, at+1)
		}
		quantiles[i] = math.NaN()
		if len(latest) >= least {
			quantiles[i] = latest[int(Quantile*float64(len(latest)))]
		}
	}
	return quantiles
}
