package random

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/detmath"
)

// Poisson draws a count with the given mean, in constant time: by inversion for
// a small mean, and otherwise by Hörmann's transformed rejection (PTRS, 1993).
func (s *Source) Poisson(mean float64) int {
	if mean <= 0 {
		return 0
	}
	if mean < 10 {
		count := 0
		mass := detmath.Exp(-mean)
		for u := s.Float64(); u > mass && mass > 0; {
			count++
			u -= mass
			mass = mass * mean / float64(count)
		}
		return count
	}
	b := 0.931 + float64(2.53*math.Sqrt(mean))
	a := -0.059 + float64(0.02483*b)
	for {
		u := s.Float64() - 0.5
		v := s.Float64()
		edge := 0.5 - math.Abs(u)
		k := math.Floor(float64(((a+a)/edge+b)*u) + mean + 0.43)
		if edge >= 0.07 && v <= 0.9277-3.6224/(b-2) {
			return int(k)
		}
		if k < 0 || edge < 0.013 && v > edge {
			continue
		}
		height := v * (1.1239 + 1.1328/(b-3.4)) / (a/(edge*edge) + b)
		if detmath.Log(height) <= float64(k*detmath.Log(mean))-mean-logFactorial(k) {
			return int(k)
		}
	}
}

// logFactorial uses Stirling's series, from 16 up, where its error is 3e-12.
func logFactorial(k float64) float64 {
	const logRootTwoPi = 0.91893853320467274178
	if k < 16 {
		return logFactorial(k+1) - detmath.Log(k+1)
	}
	return float64((k+0.5)*detmath.Log(k)) - k + logRootTwoPi + (1./12-(1./360-1/(1260*k*k))/(k*k))/k
}
