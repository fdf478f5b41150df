package nn

import (
	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/parallel"
)

// A Gradient sums over a minibatch on every free core. The rows are cut into
// blocks of a fixed size, whose sums are added in order, so the bits do not
// depend on the cores. The zero value is ready.
type Gradient struct {
	// Light means that a row leaves little on the tape, as one through a perceptron does. A
	// pass then takes twice the rows, which spreads the cost of starting each kernel.
	Light bool

	blocks [][]float32
	losses []float64
}

// PassRows is how many rows can go through a model together and stay in the L1 cache.
const PassRows = 64

const blockRows = 4 * PassRows // that one core takes at a time

// GradientBlocks returns how many vectors a Gradient keeps for a minibatch of so many rows.
func GradientBlocks(rows int) int { return (rows + blockRows - 1) / blockRows }

// A Loss takes some of a minibatch's rows forward on a tape that is learning. It
// gives the results their gradients with AddGrad, and returns the rows' part of the loss.
type Loss func(t *Tape, rows []int32) float64

// Sum returns the gradient of a loss at some weights, and its value, summed over
// all the rows. The vector is valid until the next call.
func (g *Gradient) Sum(w *Weights, rows []int32, loss Loss) ([]float32, float64) {
	count := GradientBlocks(len(rows))
	for len(g.blocks) < count {
		g.blocks = append(g.blocks, make([]float32, len(w.Values)))
		g.losses = append(g.losses, 0)
	}
	passRows := PassRows
	if g.Light {
		passRows *= 2
	}
	parallel.For(count, func(b int) {
		t := Borrow()
		defer t.Return()
		clear(g.blocks[b])
		var sum float64
		end := min((b+1)*blockRows, len(rows))
		for from := b * blockRows; from < end; from += passRows {
			t.Learn(w, g.blocks[b])
			sum += loss(t, rows[from:min(from+passRows, end)])
			t.Backward()
		}
		g.losses[b] = sum
	})
	for b := 1; b < count; b++ {
		kernel.Add(g.blocks[0], g.blocks[0], g.blocks[b])
		g.losses[0] += g.losses[b]
	}
	return g.blocks[0], g.losses[0]
}
