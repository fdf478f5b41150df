package routing

import "math"

// Exact is the M/M/1/K queue in closed form. It serves baselines, scores and
// tests, and never a policy.
type Exact struct{}

// Predict implements Model. With t = ln load and u = K·t,
//
//	blocking = eᵘ / (eᵘ + Σ)      Σ = (eᵘ − 1) / (eᵗ − 1)
//	delay    = 1 + K·m(u) − m(t)  m(z) = 1/(1 − e⁻ᶻ) − 1/z
func (Exact) Predict(load float64, queue int) Outlook {
	if load == 0 {
		return Outlook{Blocking: 0, Delay: 1, Bound: 1}
	}
	k := float64(queue)
	t := math.Log(load)
	odds := k // against blocking: Σ/eᵘ
	if t != 0 {
		odds = -math.Expm1(-k*t) / math.Expm1(t)
	}
	m := func(z float64) float64 {
		if math.Abs(z) < 1e-4 {
			return 0.5 + z/12
		}
		return -1/math.Expm1(-z) - 1/z
	}
	delay := 1 + float64(k*m(k*t)) - m(t)
	return Outlook{Blocking: 1 / (1 + odds), Delay: delay, Bound: delay}
}
