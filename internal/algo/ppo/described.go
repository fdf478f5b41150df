package ppo

import (
	"errors"
	"fmt"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// This file is the policy for a Described shape. With x for an action's row, its logit is
//
//	z = x₀ + network(x)                 or, with attention,
//	z = x₀ + network(x, c)              e = tanh(x·W + b),  c = Σ softmax(query(e)·eⱼ)·eⱼ
//
// where j runs over the allowed rows. No weight depends on the number of rows, or on their order.

// A rowAttention gives each row its context c.
type rowAttention struct {
	embedding nn.Dense
	nn.Attention
}

const (
	attentionName = "policy.attention"
	// maxAttendingRows bounds the shares of one observation, which are a square, at 64 MiB.
	maxAttendingRows = 4096
)

// addRowPolicy adds the policy's layers to the model. Rows attend to each other if attentionWidth is above 0.
func (m *Model) addRowPolicy(architecture nn.Architecture, attentionWidth int) {
	m.described = m.Seen()
	m.rowWidth = m.Seen() / m.Actions
	m.policy.Network = architecture(&m.policy.Layout, "policy", m.rowWidth+attentionWidth, 1, policyHeadGain)
	if attentionWidth == 0 {
		return
	}
	m.attention = &rowAttention{
		embedding: nn.NewDense(&m.policy.Layout, attentionName+".embedding", m.rowWidth, attentionWidth, 1),
		Attention: nn.NewAttention(&m.policy.Layout, attentionName, attentionWidth, attentionWidth),
	}
	m.attention.embedding.Activation = nn.Tanh
}

// attentionWidth is that of a row's context, or 0 if it has none.
func (s Settings) attentionWidth() int {
	if !s.Attention || len(s.Hidden) == 0 {
		return 0
	}
	return s.Hidden[0]
}

// Attends reports whether the rows of a stored policy attend to each other.
func Attends(file *policyfile.File) bool { return file.Tensor(attentionName+".query.weight") != nil }

// checkAttention returns an error if the settings ask for attention, and a shape cannot have it.
func (s Settings) checkAttention(shape envs.Shape) error {
	if !s.Attention {
		return nil
	}
	if !shape.Described {
		return errors.New("--attention needs a simulator whose actions are described, each by a row of the observation")
	}
	return validate.Between("with --attention, the number of actions", shape.Actions, 1, maxAttendingRows)
}

// scoreRows is score for described actions.
func (m *Model) scoreRows(t *nn.Tape, seen nn.Matrix, allowed []bool) *nn.Value {
	rows := reshape(seen.Data, m.rowWidth)
	x := t.Input(rows)
	if m.attention != nil {
		embedded := m.attention.embedding.Forward(t, x)
		x = nn.Concat(t, x, m.attention.Among(t, embedded, m.Actions, allowed))
	}
	scores := m.policy.Forward(t, x)
	priors := t.Matrix(rows.Rows(), 1)
	for i := range priors.Data {
		priors.Data[i] = rows.Data[i*rows.Cols]
	}
	return nn.Reshape(t, nn.Add(t, scores, t.Input(priors)), m.Actions)
}

// exportRows is scoreRows in an ONNX graph, for any number of rows. Allowed may be the zero Value.
func (p *Policy) exportRows(observation, allowed onnx.Value) onnx.Value {
	m := p.model
	rows := observation.Reshape(0, -1, m.rowWidth)
	x := rows
	if m.attention != nil {
		embedded := m.attention.embedding.Export(p.weights, rows)
		x = onnx.Concat(2, rows, m.attention.ExportAmong(p.weights, embedded, allowed))
	}
	return m.policy.Export(p.weights, x).Add(rows.Slice(2, 0, 1)).Squeeze(2)
}

// Resized returns a policy over described actions for a shape with another number of rows,
// of the same width. It shares the weights.
func (p *Policy) Resized(shape envs.Shape) (*Policy, error) {
	if err := validate.First(shape.Check(), Settings{Attention: p.model.attention != nil}.checkAttention(shape)); err != nil {
		return nil, err
	}
	model := *p.model
	model.Shape = shape
	model.heads = newHeads(shape)
	model.described = shape.Seen()
	resized := *p
	resized.model = &model
	return &resized, nil
}

// ExportAnyRows is Export for described actions, in a graph that takes any number of them.
// It adds the input "observation" too, which seen describes.
func (p *Policy) ExportAnyRows(g *onnx.Graph, seen string) {
	perAction := append(onnx.Batch(), onnx.Dim{Name: "actions"})
	seen += fmt.Sprintf(" A row of %d numbers for each action, one after another.", p.model.rowWidth)
	observation := g.Input("observation", onnx.Float32, append(onnx.Batch(), onnx.Dim{Name: "numbers"}), seen)
	var allowed onnx.Value
	if p.model.Masked {
		allowed = g.Input("allowed", onnx.Bool, perAction, "Which actions may be taken.")
	}
	chances := nn.ExportSoftmax(p.exportRows(observation, allowed), allowed)
	g.Output("probabilities", chances, perAction, "Each action's probability.")
	nn.ExportBest(chances, allowed)
}
