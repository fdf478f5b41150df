// Package linear fits linear classifiers, with the objectives that scikit-learn's
// LinearSVC and LogisticRegression have by default. It is for a few features and
// many samples, so it uses Newton's method. It gives the same bits on every machine.
package linear

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/numeric/regress"
)

// A Sample has features that end with a 1, for the intercept.
type Sample struct {
	Features []float64
	Class    int
}

// A Classifier has weights for each class. The highest score wins.
type Classifier [][]float64

// Predict returns the class of some features.
func (c Classifier) Predict(features []float64) (best int) {
	highest := math.Inf(-1)
	for class, w := range c {
		if score := regress.Dot(w, features); score > highest {
			best = class
			highest = score
		}
	}
	return best
}

// Accuracy returns the share of the samples that get their own class.
func (c Classifier) Accuracy(samples []Sample) float64 {
	var right float64
	for _, s := range samples {
		if c.Predict(s.Features) == s.Class {
			right++
		}
	}
	return right / float64(len(samples))
}

// SVM fits each class against the rest, minimising
//
//	‖w‖²/2 + C·Σ max(0, 1 − y·w·x)²      y = ±1
func SVM(samples []Sample, classes int, c float64) Classifier {
	classifier := make(Classifier, classes)
	n := len(samples[0].Features)
	parallel.For(classes, func(class int) {
		classifier[class] = newton(slices.Repeat([]float64{1}, n), func(w []float64, d *derivatives) (loss float64) {
			for _, s := range samples {
				y := -1.0
				if s.Class == class {
					y = 1
				}
				if short := 1 - float64(y*regress.Dot(w, s.Features)); short > 0 {
					loss += float64(c * short * short)
					d.slope(0, -2*c*short*y, s.Features)
					d.bend(0, 0, 2*c, s.Features)
				}
			}
			return loss
		})
	})
	return classifier
}

// Logistic fits all the classes together, minimising
//
//	‖W‖²/2 − C·Σ ln softmax(W·x)[class]
//
// where the norm leaves out the intercepts.
func Logistic(samples []Sample, classes int, c float64) Classifier {
	n := len(samples[0].Features)
	penalty := slices.Repeat([]float64{1}, n)
	penalty[n-1] = 1e-6 // not quite 0: adding a constant to every intercept changes nothing
	p := make([]float64, classes)
	return slices.Collect(slices.Chunk(newton(slices.Repeat(penalty, classes), func(w []float64, d *derivatives) (loss float64) {
		for _, s := range samples {
			for k := range p {
				p[k] = regress.Dot(w[k*n:(k+1)*n], s.Features)
			}
			loss += float64(c * softmax(p, s.Class))
			for k := range p {
				d.slope(k*n, c*p[k], s.Features)
				d.bend(k*n, k*n, c*p[k]*(1-p[k]), s.Features)
				for j := range k {
					d.bend(j*n, k*n, -c*p[j]*p[k], s.Features)
				}
			}
			d.slope(s.Class*n, -c, s.Features)
		}
		return loss
	}), n))
}

// softmax turns scores into probabilities, and returns −ln of one class's.
func softmax(p []float64, class int) float64 {
	highest := slices.Max(p)
	own := p[class]
	total := 0.0
	for k, score := range p {
		p[k] = detmath.Exp(score - highest)
		total += p[k]
	}
	for k := range p {
		p[k] /= total
	}
	return detmath.Log(total) + highest - own
}

// derivatives are a gradient, and the upper triangle of a Hessian.
type derivatives struct{ gradient, hessian []float64 }

// slope adds a·x to the gradient, from an index on.
func (d *derivatives) slope(at int, a float64, x []float64) {
	regress.AddScaled(d.gradient[at:], a, x)
}

// bend adds a·x·xᵀ to a block of the Hessian.
func (d *derivatives) bend(row, col int, a float64, x []float64) {
	for i, xi := range x {
		from := 0
		if row == col { // the rest is below the diagonal
			from = i
		}
		regress.AddScaled(d.hessian[(row+i)*len(d.gradient)+col+from:], a*xi, x[from:])
	}
}

// newton minimises a convex loss plus Σ penalty·w²/2, halving any step that overshoots.
func newton(penalty []float64, loss func(w []float64, d *derivatives) float64) []float64 {
	n := len(penalty)
	at := func(w []float64) (float64, *derivatives) {
		d := &derivatives{gradient: make([]float64, n), hessian: make([]float64, n*n)}
		value := loss(w, d)
		for i, p := range penalty {
			value += float64(p * w[i] * w[i] / 2)
			d.gradient[i] += float64(p * w[i])
			d.hessian[i*n+i] += p
		}
		return value, d
	}
	w := make([]float64, n)
	value, d := at(w)
	for range 100 {
		step, err := regress.Solve(d.hessian, d.gradient)
		if err != nil || regress.Dot(step, d.gradient) < 1e-10*value {
			break
		}
		before := value
		for size := 1.0; size > 1e-6 && value == before; size /= 2 {
			next := slices.Clone(w)
			regress.AddScaled(next, -size, step)
			if lower, there := at(next); lower < value {
				w = next
				value = lower
				d = there
			}
		}
		if value == before {
			break
		}
	}
	return w
}
