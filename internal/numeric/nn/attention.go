package nn

// Attention lets each row of x read from a memory M that all of them share, in
// Luong's general form: y = softmax((x·W + b)·Mᵀ)·M.
type Attention struct{ Query Dense }

// NewAttention adds attention over rows of a width to a layout.
func NewAttention(l *Layout, name string, inputs, width int) Attention {
	return Attention{Query: NewDense(l, name+".query", inputs, width, 1)}
}

// Forward returns y. For self-attention, the memory is x.
func (a *Attention) Forward(t *Tape, x, memory *Value) *Value {
	scores := Mul(t, a.Query.Forward(t, x), Transpose(t, memory))
	return Mul(t, Softmax(t, scores, nil), memory)
}
