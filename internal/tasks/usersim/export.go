package usersim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// Export implements task.Exporter.
func (*Evaluation) Export(file *policyfile.File) (*onnx.Graph, error) {
	p, err := Load(file)
	if err != nil {
		return nil, err
	}
	doc := fmt.Sprintf("Acts in %v.", p.Description)
	seen := cmp.Or(p.Layout, "What the simulator shows, without any hints.")
	if p.Layout != "" {
		doc += " Flattening the observation stays outside the graph."
	}
	if p.takesAnyRows() {
		g := &onnx.Graph{Doc: doc + " It takes any number of actions."}
		p.network.ExportAnyRows(g, seen)
		return g, nil
	}
	if !vecenv.IsList(p.Shape) && p.Form == nil {
		return task.ExportPPO(file, p.Shape, doc, seen)
	}
	g := &onnx.Graph{Doc: doc}
	observation := g.Input("observation", onnx.Float32, onnx.Batch(p.Seen()), seen)
	if p.Parts.Len() > 0 {
		p.exportParts(observation)
		return g, nil
	}
	var allowed onnx.Value
	if p.Masked {
		allowed = p.exportMask(g)
	}
	scores := p.network.ExportScores(observation, allowed)
	values := func(scores onnx.Value) onnx.Value { return p.exportChoice(scores, allowed) }
	about := "The best action, as the simulator takes it."
	if p.Continuous {
		values = p.exportScale
		about = "The action's values, in the simulator's units."
	} else if p.Masked {
		about += " One below its least value if none is allowed."
	}
	action := values(scores)
	if p.Form == nil {
		g.Output("action", action, onnx.Batch(p.Actions), about)
		return g, nil
	}
	for _, a := range p.Form.Arrays() {
		g.Output("action"+a.Path, exportArray(action, a), onnx.Batch(a.Shape...), about)
	}
	return g, nil
}

// exportParts adds an output for each array of the action. It is int64, unless it holds a real number.
func (p *Policy) exportParts(observation onnx.Value) {
	g := observation.Graph
	action := p.network.ExportParts(observation)
	about := "The best action, as the simulator takes it."
	if p.Masked {
		about += " A part is one below its least value if none is allowed."
	}
	for _, a := range p.Arrays() {
		kind := onnx.Int64
		if slices.ContainsFunc(a.Positions, func(j int64) bool { return p.Part(int(j)).Kind == envs.KindReal }) {
			kind = onnx.Float32
		}
		g.Output("action"+a.Path, exportArray(action, a).As(kind), onnx.Batch(a.Shape...), about)
	}
}

// exportArray picks an array's values out of rows of actions.
func exportArray(actions onnx.Value, a vecenv.Array) onnx.Value {
	positions := onnx.Constant(actions.Graph, "positions"+a.Path, a.Positions, a.Shape...)
	return actions.Op("Gather", positions, onnx.Attribute{Name: "axis", Value: 1})
}

// exportScale restates Scale.
func (p *Policy) exportScale(scores onnx.Value) onnx.Value {
	g := scores.Graph
	action := scores.Op("Clip", -1, 1)
	if len(p.Low) == 0 {
		return action
	}
	low := onnx.Constant(g, "action.low", p.Low, p.Actions)
	high := onnx.Constant(g, "action.high", p.High, p.Actions)
	half := high.Sub(low).Div(2)
	return low.Add(half).Add(half.Mul(action)).Max(low).Min(high)
}

// exportMask restates JointMask, for a mask as WrittenMask gives it.
func (p *Policy) exportMask(g *onnx.Graph) onnx.Value {
	if !p.MaskByPart {
		return nn.ExportMask(g, p.Actions)
	}
	byPart := g.Input("allowed", onnx.Bool, onnx.Batch(p.PartChoices()), "Which choices may be taken: those of the action's first value, then those of its second, and so on.")
	var joint onnx.Value
	for part := range p.Sizes {
		places := make([]int64, p.Actions)
		for action := range places {
			places[action] = int64(p.ChoicePlaces(action)[part])
		}
		allowed := byPart.Op("Gather", onnx.Constant(g, fmt.Sprint("places.", part), places, p.Actions), onnx.Attribute{Name: "axis", Value: 1})
		if part > 0 {
			allowed = joint.Op("And", allowed)
		}
		joint = allowed
	}
	return joint
}

// exportChoice restates Spell, for the best allowed action.
func (p *Policy) exportChoice(scores, allowed onnx.Value) onnx.Value {
	g := scores.Graph
	strides := make([]int, len(p.Sizes))
	stride := p.Actions
	for j, size := range p.Sizes {
		stride /= size
		strides[j] = stride
	}
	digits := func(best onnx.Value) onnx.Value {
		return best.Unsqueeze(1).Div(g.Ints(strides...)).Mod(g.Ints(p.Sizes...))
	}
	chances := nn.ExportSoftmax(scores, allowed)
	g.Output("probabilities", chances, onnx.Batch(p.Actions), "Each action's probability, from the least action up, with the last value changing fastest.")
	if !p.Masked {
		return digits(chances.ArgMax()).Add(g.Ints(p.Starts...))
	}
	some := allowed.As(onnx.Float32).Sum(1).Greater(0)
	return digits(nn.ExportChoice(chances, allowed)).If(some, -1).Add(g.Ints(p.Starts...))
}
