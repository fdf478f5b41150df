package ppo

import (
	"math"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/numeric/nn"
)

// A partsNetwork scores an action of several parts. One reward judges them all, so to each
// part the others are noise, and hidden layers alone learn that noise as readily as the signal.
// Two more terms let a part find the few observations that concern it:
//
//	scores = layers(x) + x·S + shared(each part's own values of x)
//
// A weight of the shortcut S takes steps in proportion to its size, so those that keep
// paying grow fast and the rest stay near 0 (as in exponentiated gradient descent). The shared
// network learns from every like part at once. It has to guess which values are a part's own.
// Where that is wrong it has nothing to learn, and the other terms do the work.
//
// Stored policies depend on the constants that give the tensors their shapes.
type partsNetwork struct {
	nn.Network
	layers   int       // how many of the layout's values, from the first, are those of Network
	pace     float32   // of those
	shortcut *nn.Dense // or nil, if it would be too large
	shared   nn.MLP    // or nil, if no parts are alike
	alike    alike
	places   []int64 // in x, of what the shared network reads: a row for each of the like parts
}

const (
	mostShortcutWeights = 1 << 20
	sharedWidth         = 32
	mostOverlap         = 32 // see ownPlaces
)

// alike is a run of equal parts, whose scores lie side by side.
type alike struct{ parts, column, scoresEach int }

// longestAlike returns the longest in an action.
func (h *heads) longestAlike() (longest alike) {
	for _, c := range h.categoricals {
		if c.parts > longest.parts {
			longest = alike{parts: c.parts, column: c.column, scoresEach: c.size}
		}
	}
	first := 0
	for j, n := range h.numbers {
		if n.Part != h.numbers[first].Part {
			first = j
		}
		if j-first+1 > longest.parts {
			longest = alike{parts: j - first + 1, column: h.logits + first, scoresEach: 1}
		}
	}
	return longest
}

// ownPlaces returns, for each of some parts in turn, the places among so many observations of those
// that may concern it. An observation may list the parts, each with all its features, or the features, each with
// a value for every part. What does not divide among the parts may come first or last.
func ownPlaces(parts, seen int) (places []int64) {
	features := seen / parts
	rest := seen % parts
	for part := range parts {
		for j := range features + min(rest, mostOverlap) {
			places = append(places, int64(part*features+j))
		}
		for feature := range features {
			places = append(places, int64(feature*parts+part))
			if rest > 0 {
				places = append(places, int64(rest+feature*parts+part))
			}
		}
	}
	return places
}

// hasSeveralParts reports whether a shape's policy is a partsNetwork.
func hasSeveralParts(shape envs.Shape) bool { return shape.Parts.Len() > 1 }

// forParts returns the architecture of a partsNetwork around some layers. It must be the first in its layout.
func (m *Model) forParts(layers nn.Architecture) nn.Architecture {
	return func(l *nn.Layout, name string, inputs, outputs int, headGain float64) nn.Network {
		n := &partsNetwork{Network: layers(l, name, inputs, outputs, headGain), alike: m.longestAlike()}
		n.layers = l.Size
		n.pace = min(max(3/float32(m.Values()), 0.1), 1) // the more parts, the more of a gradient is noise
		if inputs*outputs <= mostShortcutWeights {
			n.shortcut = new(nn.NewDense(l, name+".shortcut", inputs, outputs, 0))
		}
		if n.alike.parts > 1 && m.Seen() >= n.alike.parts {
			n.places = ownPlaces(n.alike.parts, m.Seen())
			n.shared = nn.NewMLP(l, name+".shared", len(n.places)/n.alike.parts, []int{sharedWidth}, nn.Tanh, n.alike.scoresEach, headGain)
		}
		return n
	}
}

// Forward implements nn.Network. No gradient reaches x through the shared network, which reads only observations.
func (n *partsNetwork) Forward(t *nn.Tape, x *nn.Value) *nn.Value {
	scores := n.Network.Forward(t, x)
	if n.shortcut != nil {
		scores = nn.Add(t, scores, n.shortcut.Forward(t, x))
	}
	if n.shared == nil {
		return scores
	}
	read := t.Matrix(x.Rows(), len(n.places))
	for i := range x.Rows() {
		from := x.Row(i)
		to := read.Row(i)
		for j, place := range n.places {
			to[j] = from[place]
		}
	}
	byPart := t.Input(reshape(read.Data, len(n.places)/n.alike.parts))
	own := nn.Reshape(t, n.shared.Forward(t, byPart), n.alike.parts*n.alike.scoresEach)
	if n.alike.column > 0 {
		own = nn.Concat(t, t.Input(t.Zeros(x.Rows(), n.alike.column)), own)
	}
	if own.Cols < scores.Cols {
		own = nn.Concat(t, own, t.Input(t.Zeros(x.Rows(), scores.Cols-own.Cols)))
	}
	return nn.Add(t, scores, own)
}

// Export implements nn.Network.
func (n *partsNetwork) Export(w *nn.Weights, x onnx.Value) onnx.Value {
	scores := n.Network.Export(w, x)
	if n.shortcut != nil {
		scores = scores.Add(n.shortcut.Export(w, x))
	}
	if n.shared == nil {
		return scores
	}
	places := onnx.Constant(x.Graph, "shared.places", n.places, n.alike.parts, len(n.places)/n.alike.parts)
	byPart := x.Op("Gather", places, onnx.Attribute{Name: "axis", Value: 1})
	width := n.alike.parts * n.alike.scoresEach
	after := n.Head().W.Cols - n.alike.column - width
	own := n.shared.Export(w, byPart).Reshape(0, width)
	return scores.Add(own.Op("Pad", x.Graph.Ints(0, n.alike.column, 0, after)))
}

// A weight of the shortcut has the pace leastPace + paceGrowth·|weight|, up to mostPace.
const (
	leastPace  = 0.05
	paceGrowth = 4
	mostPace   = 10
)

// paces returns what each weight's next step of Adam is multiplied by. It reuses its last result, if given.
func (n *partsNetwork) paces(last, weights []float32) []float32 {
	paces := last
	if paces == nil {
		paces = make([]float32, len(weights))
		for i := range paces {
			paces[i] = 1
		}
		for i := range n.layers {
			paces[i] = n.pace
		}
	}
	if n.shortcut == nil {
		return paces
	}
	own := n.shortcut.W.In(paces).Data
	for i, weight := range n.shortcut.W.In(weights).Data {
		pace := leastPace + float32(paceGrowth*float32(math.Abs(float64(weight))))
		if pace > mostPace {
			pace = mostPace
		}
		own[i] = pace
	}
	return paces
}
