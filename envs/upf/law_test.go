package upf

import (
	"math"
	"testing"
	"time"
)

func TestDrainTimeLeavesATenthOfTheBudgetOpen(t *testing.T) {
	for law, survives := range map[string]func(x float64) float64{
		"exponential": func(x float64) float64 { return math.Exp(-x) },
		"constant":    func(x float64) float64 { return float64(less(x, 1)) },
		"lognormal":   func(x float64) float64 { return math.Erfc((math.Log(x)+0.5)/math.Sqrt2) / 2 },
	} {
		s := paperPool()
		s.Session = time.Hour
		s.SessionLaw = law
		var open float64 // by renewal theory, the integral of the survival function
		const dx = 1e-3
		for x := s.DrainTime().Hours() + dx/2; x < 500; x += dx {
			open += survives(x) * dx
		}
		if !(math.Abs(open/0.001-1) <= 0.01) {
			t.Errorf("%s: %v leaves %v of the sessions open", law, s.DrainTime(), open)
		}
		s.DrainTimeout = time.Minute
		if s.DrainTime() != time.Minute {
			t.Errorf("%s: %v is not the timeout", law, s.DrainTime())
		}
	}
}
