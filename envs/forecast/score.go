package forecast

import "math"

// Blocks is how many stretches the test rows are cut into. Errors are far from
// independent, but long stretches nearly are, which gives a confidence interval.
const Blocks = 10

// A Score is how well the test rows of one column were predicted.
type Score struct {
	Errors  [Blocks]float64 // absolute, summed
	Rows    int             // that were measured and could be predicted
	Covered int             // of those, the ones at or under the upper quantile
}

// NewScore scores predictions of a column's test rows. Upper may be nil.
func NewScore(c *Client, column Column, median, upper []float64) (s Score) {
	for i, truth := range column.Values[c.Train:] {
		if miss := math.Abs(truth - median[i]); !math.IsNaN(miss) {
			s.Errors[i*Blocks/len(median)] += miss
			s.Rows++
			if upper != nil && truth <= upper[i] {
				s.Covered++
			}
		}
	}
	return s
}

// MAE is the mean absolute error.
func (s Score) MAE() float64 {
	var sum float64
	for _, e := range s.Errors {
		sum += e
	}
	return sum / float64(s.Rows)
}

// Ratios returns one figure for each block. Their mean is the ratio of the
// score's error to another's, and their spread shows how sure that is. They
// are NaN if the other made no error.
func (s Score) Ratios(other Score) (ratios [Blocks]float64) {
	ratio := s.MAE() / other.MAE()
	typical := other.MAE() * float64(other.Rows) / Blocks
	for i := range ratios {
		ratios[i] = ratio + (s.Errors[i]-float64(ratio*other.Errors[i]))/typical
	}
	return ratios
}
