package nn

import "github.com/troupe/troupe/internal/kernel"

// A GRU is a gated recurrent unit, in PyTorch's form:
//
//	r = σ(x·Wr + br + h·Ur)      n = tanh(x·Wn + bn + r·(h·Un + cn))
//	z = σ(x·Wz + bz + h·Uz)      h ← (1 − z)·n + z·h
type GRU struct {
	Input     [3]Dense  // W and b, for r, z and n
	Recurrent [3]Tensor // U
	Bias      Tensor    // cn
	Reversed  bool      // it reads from the last step to the first
}

// NewGRU adds a recurrent layer to a layout.
func NewGRU(l *Layout, name string, inputs, hidden int, reversed bool) GRU {
	g := GRU{Reversed: reversed}
	for i, gate := range []string{".reset", ".update", ".new"} {
		g.Input[i] = NewDense(l, name+gate, inputs, hidden, 0.6)
		g.Recurrent[i] = l.Add(name+gate+".recurrent", hidden, hidden, 0.6)
	}
	g.Bias = l.Add(name+".new.recurrent_bias", 1, hidden, 0)
	return g
}

// The places on a GRU's tape after the three gates.
const (
	gruMemory = iota + 3 // h·Un + cn
	gruBefore            // the state that each step starts from
	gruInput
	gruOutput
)

// Forward reads a batch of sequences from a state of 0. Row t·batch + i of x is
// step t of sequence i. The tape's output is each sequence's final state.
func (g *GRU) Forward(s *Scratch, w *Weights, x Matrix, batch int) Tape {
	tape := g.Start(s, x, batch)
	g.read(w, tape, 0, x.Rows)
	for row, stride := g.first(x.Rows, batch); row >= 0 && row < x.Rows; row += stride {
		g.advance(w, tape, row)
	}
	return tape
}

// Start returns the tape of sequences whose steps are not known yet, because each
// depends on the state before it. The caller fills in a step of x, and calls Step.
func (g *GRU) Start(s *Scratch, x Matrix, batch int) Tape {
	tape := s.Tape(gruOutput + 1)
	for i := range gruInput {
		tape[i] = s.Matrix(x.Rows, g.Bias.Cols)
	}
	tape[gruInput], tape[gruOutput] = x, s.Matrix(batch, g.Bias.Cols)
	row, _ := g.first(x.Rows, batch)
	clear(tape[gruBefore].Slice(row, row+batch).Data)
	return tape
}

// Step reads step t, and returns the state after it.
func (g *GRU) Step(w *Weights, tape Tape, t int) Matrix {
	batch := tape[gruOutput].Rows
	g.read(w, tape, t*batch, (t+1)*batch)
	return g.advance(w, tape, t*batch)
}

// States returns the state after each step, in the rows of that step.
func (g *GRU) States(s *Scratch, tape Tape) Matrix {
	states, batch := s.Matrix(tape[gruInput].Rows, g.Bias.Cols), tape[gruOutput].Rows
	for row := 0; row < states.Rows; row += batch {
		copy(states.Slice(row, row+batch).Data, g.after(tape, row).Data)
	}
	return states
}

// read puts the input's part of the gates on the tape, for some rows.
func (g *GRU) read(w *Weights, tape Tape, from, to int) {
	for i := range g.Input {
		g.Input[i].apply(tape[i].Slice(from, to), w, tape[gruInput].Slice(from, to))
	}
}

func (g *GRU) advance(w *Weights, tape Tape, row int) Matrix {
	next := g.after(tape, row)
	r, z, n, m, h := gruStep(tape, row, next.Rows)
	kernel.MulAdd(r, h, g.Recurrent[0].In(w.Values))
	kernel.MulAdd(z, h, g.Recurrent[1].In(w.Values))
	kernel.Affine(m, h, g.Recurrent[2].In(w.Values), g.Bias.In(w.Values).Data)
	kernel.GRUGates(next.Data, r.Data, z.Data, n.Data, m.Data, h.Data)
	return next
}

// after returns where the tape keeps the state after the step at a row.
func (g *GRU) after(tape Tape, row int) Matrix {
	rows, batch := tape[gruInput].Rows, tape[gruOutput].Rows
	if _, stride := g.first(rows, batch); row+stride >= 0 && row+stride < rows {
		return tape[gruBefore].Slice(row+stride, row+stride+batch)
	}
	return tape[gruOutput]
}

// first returns the row of the first step that is read, and the rows to the next.
func (g *GRU) first(rows, batch int) (row, stride int) {
	if g.Reversed {
		return rows - batch, -batch
	}
	return 0, batch
}

func gruStep(tape Tape, row, batch int) (r, z, n, m, h Matrix) {
	end := row + batch
	return tape[0].Slice(row, end), tape[1].Slice(row, end), tape[2].Slice(row, end), tape[gruMemory].Slice(row, end), tape[gruBefore].Slice(row, end)
}

// Accumulate adds the gradient of the weights to grad, given that of the final
// state. It uses up both the tape and dh.
func (g *GRU) Accumulate(s *Scratch, w *Weights, grad []float32, tape Tape, dh Matrix) {
	g.accumulate(s, w, grad, tape, dh, Matrix{})
}

// AccumulateStates is Accumulate, given the gradient of all the States.
func (g *GRU) AccumulateStates(s *Scratch, w *Weights, grad []float32, tape Tape, dStates Matrix) {
	g.accumulate(s, w, grad, tape, s.Zeros(tape[gruOutput].Rows, dStates.Cols), dStates)
}

func (g *GRU) accumulate(s *Scratch, w *Weights, grad []float32, tape Tape, dh, dStates Matrix) {
	x, batch := tape[gruInput], dh.Rows
	ur, uz, un := w.Transposed(&g.Recurrent[0]), w.Transposed(&g.Recurrent[1]), w.Transposed(&g.Recurrent[2])
	first, stride := g.first(x.Rows, batch)
	for row := x.Rows - batch - first; ; row -= stride {
		if dStates.Rows > 0 {
			kernel.Add(dh.Data, dh.Data, dStates.Slice(row, row+batch).Data)
		}
		r, z, n, m, h := gruStep(tape, row, batch)
		kernel.GRUGatesBack(dh.Data, r.Data, z.Data, n.Data, m.Data, h.Data)
		if row == first {
			break
		}
		kernel.MulAdd(dh, r, ur)
		kernel.MulAdd(dh, z, uz)
		kernel.MulAdd(dh, m, un)
	}
	// The tape now holds every step's gradients, so each weight's is one product.
	for i, recurrent := range []Matrix{tape[0], tape[1], tape[gruMemory]} {
		g.Input[i].Accumulate(s, grad, x, tape[i])
		kernel.TransposeMulAdd(g.Recurrent[i].In(grad), tape[gruBefore], recurrent)
	}
	kernel.AddRows(g.Bias.In(grad).Data, tape[gruMemory])
}
