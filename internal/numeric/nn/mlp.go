package nn

import "fmt"

// An MLP is dense layers with an activation between them.
type MLP []Dense

// NewMLP adds a perceptron to a layout. The last layer starts with headGain.
func NewMLP(l *Layout, name string, inputs int, hidden []int, between Activation, outputs int, headGain float64) MLP {
	var m MLP
	for i, width := range hidden {
		layer := NewDense(l, fmt.Sprintf("%s.%d", name, i), inputs, width, 1)
		layer.Activation = between
		m = append(m, layer)
		inputs = width
	}
	return append(m, NewDense(l, fmt.Sprintf("%s.%d", name, len(hidden)), inputs, outputs, headGain))
}

// Perceptron is the architecture of an MLP.
func Perceptron(hidden []int, between Activation) Architecture {
	return func(l *Layout, name string, inputs, outputs int, headGain float64) Network {
		return NewMLP(l, name, inputs, hidden, between, outputs, headGain)
	}
}

// Forward implements Network.
func (m MLP) Forward(t *Tape, x *Value) *Value {
	for i := range m {
		x = m[i].Forward(t, x)
	}
	return x
}

// Head implements Network.
func (m MLP) Head() *Dense { return &m[len(m)-1] }
