package nn

import "github.com/troupe/troupe/internal/numeric/kernel"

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
	first, last, next := g.order(tape)
	g.read(w, tape, 0, x.Rows())
	for t := first; t != last+next; t += next {
		g.advance(w, tape, t)
	}
	return tape
}

// Start returns the tape of sequences whose steps are not known yet, because each
// depends on the state before it. The caller fills in a step of x, and calls Step.
func (g *GRU) Start(s *Scratch, x Matrix, batch int) Tape {
	tape := s.Tape(gruOutput + 1)
	for i := range gruInput {
		tape[i] = s.Matrix(x.Rows(), g.Bias.Cols)
	}
	tape[gruInput], tape[gruOutput] = x, s.Matrix(batch, g.Bias.Cols)
	first, _, _ := g.order(tape)
	clear(tape[gruBefore].Slice(first*batch, (first+1)*batch).Data)
	return tape
}

// Step reads step t, and returns the state after it.
func (g *GRU) Step(w *Weights, tape Tape, t int) Matrix {
	batch := tape[gruOutput].Rows()
	g.read(w, tape, t*batch, (t+1)*batch)
	return g.advance(w, tape, t)
}

// read puts the input's part of the gates on the tape, for some rows.
func (g *GRU) read(w *Weights, tape Tape, from, to int) {
	for gate := range g.Input {
		g.Input[gate].apply(tape[gate].Slice(from, to), w, tape[gruInput].Slice(from, to))
	}
}

// advance adds the state's part for step t, and returns the state after it.
func (g *GRU) advance(w *Weights, tape Tape, t int) Matrix {
	batch := tape[gruOutput].Rows()
	at := func(place int) Matrix { return tape[place].Slice(t*batch, (t+1)*batch) }
	r := at(0)
	z := at(1)
	n := at(2)
	m := at(gruMemory)
	h := at(gruBefore)
	if first, _, _ := g.order(tape); t == first { // h is 0
		for i := range batch {
			copy(m.Row(i), g.Bias.In(w.Values).Data)
		}
	} else {
		kernel.MulAdd(r, h, g.Recurrent[0].In(w.Values))
		kernel.MulAdd(z, h, g.Recurrent[1].In(w.Values))
		kernel.Affine(m, h, g.Recurrent[2].In(w.Values), g.Bias.In(w.Values).Data)
	}
	after := g.after(tape, t)
	kernel.GRUGates(after.Data, r.Data, z.Data, n.Data, m.Data, h.Data)
	return after
}

// States returns the state after each step, in the rows of that step.
func (g *GRU) States(s *Scratch, tape Tape) Matrix {
	states := s.Matrix(tape[gruInput].Rows(), g.Bias.Cols)
	batch := tape[gruOutput].Rows()
	for t := range states.Rows() / batch {
		copy(states.Slice(t*batch, (t+1)*batch).Data, g.after(tape, t).Data)
	}
	return states
}

// order returns the steps that are read first and last, and what to add to one to get the next.
func (g *GRU) order(tape Tape) (first, last, next int) {
	last = len(tape[gruBefore].Data)/len(tape[gruOutput].Data) - 1
	if g.Reversed {
		return last, 0, -1
	}
	return 0, last, 1
}

// after returns where the tape keeps the state after step t.
func (g *GRU) after(tape Tape, t int) Matrix {
	_, last, next := g.order(tape)
	if t == last {
		return tape[gruOutput]
	}
	batch := tape[gruOutput].Rows()
	return tape[gruBefore].Slice((t+next)*batch, (t+next+1)*batch)
}

// Accumulate adds the gradient of the weights to grad, given that of the final
// state. It uses up both the tape and dh.
func (g *GRU) Accumulate(s *Scratch, w *Weights, grad []float32, tape Tape, dh Matrix) {
	g.accumulate(s, w, grad, tape, dh, Matrix{})
}

// AccumulateStates is Accumulate, given the gradient of all the States.
func (g *GRU) AccumulateStates(s *Scratch, w *Weights, grad []float32, tape Tape, dStates Matrix) {
	g.accumulate(s, w, grad, tape, s.Zeros(tape[gruOutput].Rows(), dStates.Cols), dStates)
}

func (g *GRU) accumulate(s *Scratch, w *Weights, grad []float32, tape Tape, dh, dStates Matrix) {
	batch := dh.Rows()
	first, last, next := g.order(tape)
	for t := last; ; t -= next {
		at := func(m Matrix) Matrix { return m.Slice(t*batch, (t+1)*batch) }
		if dStates.Data != nil {
			kernel.Add(dh.Data, dh.Data, at(dStates).Data)
		}
		r := at(tape[0])
		z := at(tape[1])
		m := at(tape[gruMemory])
		kernel.GRUGatesBack(dh.Data, r.Data, z.Data, at(tape[2]).Data, m.Data, at(tape[gruBefore]).Data)
		if t == first {
			break
		}
		kernel.MulAdd(dh, r, w.transposed(&g.Recurrent[0]))
		kernel.MulAdd(dh, z, w.transposed(&g.Recurrent[1]))
		kernel.MulAdd(dh, m, w.transposed(&g.Recurrent[2]))
	}

	// The tape now holds every step's gradients, so each weight's is one product.
	// The first step adds nothing to U's, since its state is 0.
	from := min(first+next, last) * batch
	to := (max(first+next, last) + 1) * batch
	for gate, place := range []int{0, 1, gruMemory} {
		g.Input[gate].Accumulate(s, grad, tape[gruInput], tape[gate])
		if first != last {
			kernel.TransposeMulAdd(g.Recurrent[gate].In(grad), tape[gruBefore].Slice(from, to), tape[place].Slice(from, to))
		}
	}
	kernel.AddRows(g.Bias.In(grad).Data, tape[gruMemory])
}
