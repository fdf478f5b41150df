package routing

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/detmath"
)

// Exact is the M/M/1/K queue in closed form. It serves baselines, scores and
// tests, and never a policy.
type Exact struct {
	Portable bool // it has the same last bits on every machine, as a ticket needs
}

// Predict implements Model. With t = ln load and u = K·t,
//
//	blocking = eᵘ / (eᵘ + Σ)      Σ = (eᵘ − 1) / (eᵗ − 1)
//	delay    = 1 + K·m(u) − m(t)  m(z) = 1/(1 − e⁻ᶻ) − 1/z
func (e Exact) Predict(load float64, queue int) Outlook {
	log := math.Log
	expm1 := math.Expm1
	if e.Portable {
		log = detmath.Log
		expm1 = portableExpm1
	}
	if load == 0 {
		return Outlook{Blocking: 0, Delay: 1, Bound: 1}
	}
	k := float64(queue)
	t := log(load)
	odds := k // against blocking: Σ/eᵘ
	if t != 0 {
		odds = -expm1(-k*t) / expm1(t)
	}
	m := func(z float64) float64 {
		if math.Abs(z) < 1e-4 {
			return 0.5 + z/12
		}
		return -1/expm1(-z) - 1/z
	}
	delay := 1 + float64(k*m(k*t)) - m(t)
	return Outlook{Blocking: 1 / (1 + odds), Delay: delay, Bound: delay}
}

// portableExpm1 is eˣ − 1. Near 0 it is Kahan's, in which the roundings cancel.
func portableExpm1(x float64) float64 {
	grown := detmath.Exp(x)
	switch {
	case grown == 1:
		return x
	case math.Abs(x) > 0.5:
		return grown - 1
	}
	return (grown - 1) * x / detmath.Log(grown)
}
