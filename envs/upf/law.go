package upf

import (
	"math"
	"math/bits"
	"sync"

	"github.com/troupe/troupe/internal/random"
	"github.com/troupe/troupe/internal/steady"
)

// logSigma is the deviation of a log-normal length's logarithm.
const logSigma = 1

// The laws of the gaps between arrivals and of log-normal lengths. Both have a mean of 1.
var (
	gapLaw = sync.OnceValue(func() *law {
		return newLaw(0, func(x float64) float64 { return steady.Exp(-x) })
	})
	lognormalLaw = sync.OnceValue(func() *law {
		return newLaw(steady.Exp(-1.5*logSigma*logSigma), func(x float64) float64 {
			z := float64(steady.Log(x)/logSigma) + logSigma/2.0
			return steady.Exp(-z*z/2) / (x * logSigma * math.Sqrt2 * math.SqrtPi)
		})
	})
)

// A law draws positive numbers exactly, and nearly always without a logarithm.
// Upright strips of equal area cover its density. A draw is a random point of a
// random strip, and is made again if that lies above the density.
type law struct {
	formula func(x float64) float64
	strips  []strip
}

const stripArea = 1.0 / 1024

type strip struct {
	// It stands on x from edge to edge + width, and the density falls along it.
	// The last has no width: it is the curve stripArea·edge/x², from edge on.
	edge, width float64
	sure        float64 // the share of its height that is under the density all along
	stretch     float64 // width / sure
}

// newLaw takes a density with one mode, whose tail falls faster than 1/x².
func newLaw(mode float64, formula func(x float64) float64) *law {
	l := &law{formula: formula}
	add := func(edge, direction float64) (next float64) {
		width := direction * stripArea / l.density(edge)
		sure := l.density(edge+width) / l.density(edge)
		l.strips = append(l.strips, strip{edge, width, sure, width / sure})
		return edge + width
	}
	for x := mode; x > 0; {
		x = add(x, -1)
	}
	x := mode
	for x < 1 || x*l.density(x) > stripArea {
		x = add(x, 1)
	}
	l.strips = append(l.strips, strip{edge: x})
	return l
}

func (l *law) density(x float64) float64 {
	if x < 0 {
		return 0
	}
	return l.formula(x)
}

// fill makes a draw for each element.
func (l *law) fill(draws []float64, rng *random.Source) {
	strips := l.strips
	for i := 0; i < len(draws); {
		index, rest := bits.Mul64(rng.Uint64(), uint64(len(strips)))
		s, height := &strips[index], float64(float64(int64(rest>>11))*0x1p-53)
		if height < s.sure { // any x will do, and the height is as random as a new number
			draws[i] = s.edge + float64(height*s.stretch)
			i++
		} else if x, under := l.try(s, height, rng.Float64()); under {
			draws[i] = x
			i++
		}
	}
}

// try takes a point by its shares of a strip's height and of its area, and says whether it is under the density.
func (l *law) try(s *strip, height, along float64) (x float64, under bool) {
	if s.width == 0 {
		x = s.edge / along
		return x, height*stripArea*s.edge/(x*x) < l.density(x)
	}
	x = s.edge + float64(along*s.width)
	return x, height*stripArea/math.Abs(s.width) < l.density(x)
}
