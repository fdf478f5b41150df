package ppo

import (
	"math"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/detmath"
)

// Moments are the sums from which means and variances follow.
type Moments struct {
	Count        float64
	Sum, Squares codec.Vector[float64]
}

func newMoments(width int) Moments {
	return Moments{Sum: make([]float64, width), Squares: make([]float64, width)}
}

func (m *Moments) fit(width, count int) bool {
	return len(m.Sum) == width && len(m.Squares) == width && m.Count == float64(count)
}

func (m *Moments) add(row []float32) {
	m.Count++
	sum := m.Sum[:len(row)]
	squares := m.Squares[:len(row)]
	for i, x := range row {
		sum[i] += float64(x)
		squares[i] += float64(float64(x) * float64(x))
	}
}

func (m *Moments) merge(other Moments) {
	m.Count += other.Count
	for i := range m.Sum {
		m.Sum[i] += other.Sum[i]
		m.Squares[i] += other.Squares[i]
	}
}

// A Normaliser brings values to mean 0 and variance 1, by running estimates.
type Normaliser struct {
	Mean, Deviation codec.Floats
}

const (
	leastDeviation = 1e-4
	mostDeviations = 10 // an observation further from the mean is clipped
)

func newNormaliser(width int) Normaliser {
	n := Normaliser{Mean: make([]float32, width), Deviation: make([]float32, width)}
	for i := range n.Deviation {
		n.Deviation[i] = 1
	}
	return n
}

func (n Normaliser) fits(width int) bool {
	return len(n.Mean) == width && len(n.Deviation) == width && codec.Finite(n.Mean, n.Deviation)
}

// apply normalises a row in place.
func (n *Normaliser) apply(row []float32) {
	for i, x := range row {
		x = (x - n.Mean[i]) / n.Deviation[i]
		if x*x > mostDeviations*mostDeviations {
			x = float32(math.Copysign(mostDeviations, float64(x)))
		}
		row[i] = x
	}
}

// blend makes the estimates those of a mixture, a share of which is the sample.
func (n Normaliser) blend(sample Moments, share float64) {
	for i := range n.Mean {
		mean := float64(n.Mean[i])
		deviation := float64(n.Deviation[i])
		square := detmath.Lerp(float64(mean*mean)+float64(deviation*deviation), sample.Squares[i]/sample.Count, share)
		mean = detmath.Lerp(mean, sample.Sum[i]/sample.Count, share)
		n.Mean[i] = float32(mean)
		n.Deviation[i] = float32(max(math.Sqrt(max(square-float64(mean*mean), 0)), leastDeviation))
	}
}
