package nn

import (
	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/parallel"
)

// A Gradient sums over a minibatch on every free core. The rows are cut into
// blocks of a fixed size, whose sums are added in order, so the bits do not
// depend on the cores. The zero value is ready.
type Gradient struct {
	blocks [][]float32
	losses []float64
}

// PassRows is how many rows can go through a model together and stay in the L1 cache.
const PassRows = 64

const blockRows = 4 * PassRows // that one core takes at a time

// GradientBlocks returns how many vectors a Gradient keeps for a minibatch of so many rows.
func GradientBlocks(rows int) int { return (rows + blockRows - 1) / blockRows }

// Sum returns the sum of what add puts in grad, and of what it returns, over
// all the rows. The vector is valid until the next call.
func (g *Gradient) Sum(size int, rows []int32, add func(s *Scratch, grad []float32, rows []int32) float64) ([]float32, float64) {
	count := GradientBlocks(len(rows))
	for len(g.blocks) < count {
		g.blocks = append(g.blocks, make([]float32, size))
		g.losses = append(g.losses, 0)
	}
	parallel.For(count, func(b int) {
		s := Borrow()
		defer s.Return()
		clear(g.blocks[b])
		var loss float64
		for from, end := b*blockRows, min((b+1)*blockRows, len(rows)); from < end; from += PassRows {
			s.Reset()
			loss += add(s, g.blocks[b], rows[from:min(from+PassRows, end)])
		}
		g.losses[b] = loss
	})
	for b := 1; b < count; b++ {
		kernel.Add(g.blocks[0], g.blocks[0], g.blocks[b])
		g.losses[0] += g.losses[b]
	}
	return g.blocks[0], g.losses[0]
}
