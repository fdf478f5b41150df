package linkfit

import (
	"math"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/numeric/detmath"
)

// A Shape is the degrees of a model's polynomials.
type Shape struct {
	Drift int `json:"drift"`
	Load  int `json:"load"`
	Mixed int `json:"mixed"` // of the terms in which the queue's length bends the other two
}

const maxDegree, maxFeatures = 12, 80

// A place is a load and a queue, in the coordinates of the fit.
//
// In heavy traffic any queue of K places acts like a diffusion between two walls,
// which depends on the drift u = K·ln load alone. So the features are functions of
// that, of the load and of the length, apart. That needs few coefficients, and lets
// short queues, which are quick to measure, speak for long ones.
type place struct {
	queue, logLoad float64
	ramp           float64 // (u + √(u² + 4))/2, which runs from 1/|u| through 1 to u
	fill           float64 // ramp/(1 + ramp), from 0 to 1
	load, length   float64 // their logarithms, from −1 to 1 over the range
}

func locate(r routing.Range, load float64, queue int) place {
	p := place{queue: float64(queue), logLoad: detmath.Log(load)}
	u := float64(p.queue * p.logLoad)
	p.ramp = float64((math.Abs(u) + math.Sqrt(float64(u*u)+4)) / 2)
	if u < 0 {
		p.ramp = 1 / p.ramp
	}
	p.fill = p.ramp / (1 + p.ramp)
	p.load = scaled(p.logLoad, detmath.Log(r.LeastLoad), detmath.Log(r.MostLoad))
	p.length = scaled(detmath.Log(p.queue), detmath.Log(float64(r.LeastQueue)), detmath.Log(float64(r.MostQueue)))
	return p
}

// scaled maps [low, high] to [−1, 1].
func scaled(x, low, high float64) float64 {
	if low == high {
		return 0
	}
	return (x + x - low - high) / (high - low)
}

// chebyshev appends scale·T₀(x) to scale·Tₙ(x).
func chebyshev(dst []float64, scale, x float64, degree int) []float64 {
	before := x
	now := 1.0
	for range degree + 1 {
		dst = append(dst, scale*now)
		next := float64(2*x*now) - before
		before = now
		now = next
	}
	return dst
}

// mixed appends scale·Tᵢ(fill)·Tⱼ(length), for j from 1.
func (s Shape) mixed(dst []float64, scale float64, p place) []float64 {
	var room [maxDegree + 1]float64
	for _, t := range chebyshev(room[:0], scale, p.length, s.Mixed)[1:] {
		dst = chebyshev(dst, t, p.fill+p.fill-1, s.Mixed)
	}
	return dst
}

// blocking appends the features of logit(blocking). The first three let it fall
// or grow without bound at the ends, as a polynomial cannot.
func (s Shape) blocking(dst []float64, p place) []float64 {
	dst = append(dst, detmath.Log(p.ramp), detmath.Log(1+p.ramp), detmath.Log(p.queue))
	dst = chebyshev(dst, 1/p.ramp, p.load, min(s.Mixed, 2))
	dst = chebyshev(dst, 1, p.fill+p.fill-1, s.Drift)
	return s.mixed(chebyshev(dst, 1, p.load, s.Load), 1, p)
}

// delay appends the features of delay = K·f(drift) + g(load).
func (s Shape) delay(dst []float64, p place) []float64 {
	dst = chebyshev(dst, p.queue*p.fill, p.fill+p.fill-1, s.Drift)
	return s.mixed(chebyshev(dst, 1, p.load, s.Load), p.typical(), p)
}

// typical is the size of the delay, to within a factor of two or so.
func (p place) typical() float64 { return 1 + float64((p.queue-1)*p.fill) }

// reach is how many places the queue wanders over: all, unless the drift holds it to a wall.
func (p place) reach() float64 {
	return 1 / math.Sqrt(float64(p.logLoad*p.logLoad*0.5)+8/(p.queue*p.queue))
}

// plain appends the paper's features: every product of powers of the load and the queue, up to degree 5.
func plain(dst []float64, r routing.Range, load float64, queue int) []float64 {
	const degree = 5
	var room [degree + 1]float64
	for i, t := range chebyshev(room[:0], 1, scaled(load, r.LeastLoad, r.MostLoad), degree) {
		dst = chebyshev(dst, t, scaled(float64(queue), float64(r.LeastQueue), float64(r.MostQueue)), degree-i)
	}
	return dst
}
