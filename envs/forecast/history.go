package forecast

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/data/suspect"
)

// History predicts a column's rows from one on, each from so many steps before. Earlier
// rows may be NaN. The baseline is fitted again whenever the series has doubled in length,
// and for the last time where the client's test rows start.
func (b Baseline) History(c Client, column Column, from, steps int) []float64 {
	predictions := slices.Repeat([]float64{math.NaN()}, len(column.Values))
	for len(column.Values) > from {
		copy(predictions[c.Train:], b.Backtest(&c, column, steps))
		column.Values = column.Values[:c.Train]
		c.Train /= 2
	}
	return predictions
}

// Margins returns, for each row of a column, what must be added to a prediction made after it
// for an upper forecast. That is the Quantile of the errors of the latest predictions, or 0.
func Margins(column Column, predictions []float64) []float64 {
	believed := column.Without(suspect.Review(column.Values).OnArrival).Values
	errors := make([]float64, len(believed))
	for i, truth := range believed {
		errors[i] = truth - predictions[i]
	}
	margins := RollingQuantile(errors, 1)
	for i, margin := range margins {
		if !(margin > 0) {
			margins[i] = 0
		}
	}
	return margins
}
