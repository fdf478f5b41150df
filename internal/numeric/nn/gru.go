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

// Forward reads a batch of sequences from a state of 0, and returns each one's
// final state. Row i + step·batch of x is that step of sequence i.
func (g *GRU) Forward(t *Tape, x *Value, batch int) *Value {
	q := g.begin(t, x.Matrix, batch)
	q.readAll(t)
	return Record(t, q.step(q.after, q.steps-1), sequenceStep{sequence: q, x: x})
}

// States is Forward, but returns the state after every step, in the rows of that step.
func (g *GRU) States(t *Tape, x *Value, batch int) *Value {
	q := g.begin(t, x.Matrix, batch)
	q.readAll(t)
	return Record(t, q.after, sequenceStep{sequence: q, x: x, everyState: true})
}

// Resume is States for sequences that go on from given states, a row for each, which get no
// gradient. After a row of x that ended marks, its sequence starts again from 0. Ended may
// be empty, and must not change before Backward.
func (g *GRU) Resume(t *Tape, x *Value, states Matrix, ended []bool) *Value {
	q := g.begin(t, x.Matrix, states.Rows())
	q.resumed = true
	q.ended = ended
	if len(ended) > 0 {
		q.before = t.Matrix(x.Rows(), states.Cols)
	}
	copy(q.step(q.before, 0).Data, states.Data)
	q.readAll(t)
	return Record(t, q.after, sequenceStep{sequence: q, x: x, everyState: true})
}

// Start begins a batch of sequences of at most so many steps, which are not known
// yet because each depends on the state before it. Next reads them one at a time.
func (g *GRU) Start(t *Tape, steps, batch int) *Sequence {
	return g.begin(t, t.Matrix(steps*batch, g.Input[0].W.Rows), batch)
}

// A Sequence is a GRU's way through a batch. Each matrix holds all the steps, so
// that the gradient of each weight is one product. Steps are counted in the order
// that they are read.
type Sequence struct {
	gru           *GRU
	steps, batch  int
	x             Matrix
	gates         [3]Matrix // r, z and n; on the way back, the gradients of their sums
	memory        Matrix    // h·Un + cn; on the way back, its gradient
	before, after Matrix    // each step's states: two views of the same memory, unless some are forgotten

	// These are for Resume.
	resumed bool   // the first state need not be 0
	ended   []bool // for each row, whether the state after it is forgotten

	// These are for Next.
	read    int    // steps so far
	state   *Value // after those
	reached int    // the steps that a gradient has come back to
}

func (g *GRU) begin(t *Tape, x Matrix, batch int) *Sequence {
	rows := x.Rows()
	hidden := g.Bias.Cols
	q := poolOf[Sequence](t).take()
	*q = Sequence{gru: g, steps: rows / batch, batch: batch, x: x}
	for gate := range q.gates {
		q.gates[gate] = t.Matrix(rows, hidden)
	}
	q.memory = t.Matrix(rows, hidden)
	states := t.Matrix(rows+batch, hidden)
	q.before = states.Slice(0, rows)
	q.after = states.Slice(batch, rows+batch)
	if g.Reversed {
		q.before, q.after = q.after, q.before
	}
	clear(q.step(q.before, 0).Data)
	return q
}

func (q *Sequence) readAll(t *Tape) {
	for gate := range q.gru.Input {
		q.gru.Input[gate].affine(t, q.gates[gate], q.x)
	}
	for i := range q.steps {
		if i > 0 && len(q.ended) > 0 {
			h := q.step(q.before, i)
			copy(h.Data, q.step(q.after, i-1).Data)
			q.forget(h, i-1)
		}
		q.advance(t, i)
	}
}

// forget clears the rows of the sequences that ended with step i, in their states or the gradients of those.
func (q *Sequence) forget(h Matrix, i int) {
	if len(q.ended) == 0 {
		return
	}
	if q.gru.Reversed {
		i = q.steps - 1 - i
	}
	for row, ended := range q.ended[i*q.batch : (i+1)*q.batch] {
		if ended {
			clear(h.Row(row))
		}
	}
}

// Next reads one step, with a row of x for each sequence, and returns the state after it.
func (q *Sequence) Next(t *Tape, x *Value) *Value {
	i := q.read
	q.read++
	copy(q.step(q.x, i).Data, x.Data)
	for gate := range q.gru.Input {
		q.gru.Input[gate].affine(t, q.step(q.gates[gate], i), x.Matrix)
	}
	q.advance(t, i)
	q.state = Record(t, q.step(q.after, i), nextStep{sequence: q, index: i, x: x, before: q.state})
	return q.state
}

// step returns the rows of m that belong to step i.
func (q *Sequence) step(m Matrix, i int) Matrix {
	if q.gru.Reversed {
		i = q.steps - 1 - i
	}
	return m.Slice(i*q.batch, (i+1)*q.batch)
}

// span returns the rows of m that belong to the steps from one up to another.
func (q *Sequence) span(m Matrix, from, to int) Matrix {
	if q.gru.Reversed {
		return m.Slice((q.steps-to)*q.batch, (q.steps-from)*q.batch)
	}
	return m.Slice(from*q.batch, to*q.batch)
}

// advance finishes step i, whose gates already hold the input's part.
func (q *Sequence) advance(t *Tape, i int) {
	r := q.step(q.gates[0], i)
	z := q.step(q.gates[1], i)
	n := q.step(q.gates[2], i)
	m := q.step(q.memory, i)
	h := q.step(q.before, i)
	bias := t.Weight(&q.gru.Bias).Data
	if i == 0 && !q.resumed { // h is 0
		for row := range q.batch {
			copy(m.Row(row), bias)
		}
	} else {
		kernel.MulAdd(r, h, t.Weight(&q.gru.Recurrent[0]))
		kernel.MulAdd(z, h, t.Weight(&q.gru.Recurrent[1]))
		kernel.Affine(m, h, t.Weight(&q.gru.Recurrent[2]), bias)
	}
	kernel.GRUGates(q.step(q.after, i).Data, r.Data, z.Data, n.Data, m.Data, h.Data)
}

// retreat turns dh, the gradient of the state after step i, into that of the state before it.
func (q *Sequence) retreat(t *Tape, i int, dh Matrix) {
	r := q.step(q.gates[0], i)
	z := q.step(q.gates[1], i)
	n := q.step(q.gates[2], i)
	m := q.step(q.memory, i)
	kernel.GRUGatesBack(dh.Data, r.Data, z.Data, n.Data, m.Data, q.step(q.before, i).Data)
	if i > 0 {
		kernel.MulAdd(dh, r, t.weights.transposed(&q.gru.Recurrent[0]))
		kernel.MulAdd(dh, z, t.weights.transposed(&q.gru.Recurrent[1]))
		kernel.MulAdd(dh, m, t.weights.transposed(&q.gru.Recurrent[2]))
	}
}

// addInputGrad adds to the gradient of x, the input of some steps that retreat has been through.
func (q *Sequence) addInputGrad(t *Tape, x *Value, from, to int) {
	if !x.NeedsGrad() {
		return
	}
	for gate := range q.gru.Input {
		kernel.MulAdd(t.Grad(x), q.span(q.gates[gate], from, to), t.weights.transposed(&q.gru.Input[gate].W))
	}
}

// addWeightGrads adds what the first steps give the weights, once retreat has been through them all.
func (q *Sequence) addWeightGrads(t *Tape, steps int) {
	first := 1 // a step from a state of 0 adds nothing to U's
	if q.resumed {
		first = 0
	}
	for gate, recurrent := range [...]Matrix{q.gates[0], q.gates[1], q.memory} {
		q.gru.Input[gate].addWeightGrads(t, q.span(q.x, 0, steps), q.span(q.gates[gate], 0, steps))
		if steps > first {
			kernel.TransposeMulAdd(t.WeightGrad(&q.gru.Recurrent[gate]), q.span(q.before, first, steps), q.span(recurrent, first, steps))
		}
	}
	kernel.AddRows(t.WeightGrad(&q.gru.Bias).Data, q.span(q.memory, 0, steps))
}

// A sequenceStep leads back from Forward or States.
type sequenceStep struct {
	sequence   *Sequence
	x          *Value
	everyState bool
}

func (s *sequenceStep) Backward(t *Tape, dy Matrix) {
	q := s.sequence
	dh := dy
	if s.everyState {
		dh = t.Zeros(q.batch, dy.Cols)
	}
	for i := q.steps - 1; i >= 0; i-- {
		q.forget(dh, i)
		if s.everyState {
			kernel.Add(dh.Data, dh.Data, q.step(dy, i).Data)
		}
		q.retreat(t, i, dh)
	}
	q.addInputGrad(t, s.x, 0, q.steps)
	q.addWeightGrads(t, q.steps)
}

// A nextStep leads back from Next.
type nextStep struct {
	sequence  *Sequence
	index     int
	x, before *Value
}

func (s *nextStep) Backward(t *Tape, dh Matrix) {
	q := s.sequence
	q.reached = max(q.reached, s.index+1)
	q.retreat(t, s.index, dh)
	q.addInputGrad(t, s.x, s.index, s.index+1)
	if s.index > 0 {
		t.AddGrad(s.before, dh)
	} else {
		q.addWeightGrads(t, q.reached)
	}
}
