// Package seq2seq is the model that places service chains, and its learning rule:
// an encoder-decoder with attention, trained by REINFORCE on a Lagrangian. It knows
// nothing of actors, learners or files.
package seq2seq

import (
	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Model reads a chain, and then gives its VNFs their hosts one after another.
//
//	memory   = the encoder's state at each VNF, having read from the last back to it
//	state    = decoder(state, the VNF and where the chain has got to)
//	context  = attention(state, memory)
//	logit(h) = scorer(relu(host(features of h) + query(state, context, memory of the VNF)))
//
// Every host is scored by the same weights, so they do not depend on the network.
type Model struct {
	Layout           nn.Layout
	encoder, decoder nn.GRU
	attention        nn.Attention
	query, host      nn.Dense
	scorer           nn.MLP
	baseline         nn.MLP // predicts a request's Lagrangian
}

// NewModel returns one whose recurrent states have a width.
func NewModel(hidden int) *Model {
	m := new(Model)
	m.encoder = nn.NewGRU(&m.Layout, "encoder", placement.VNFFeatures, hidden, true)
	m.decoder = nn.NewGRU(&m.Layout, "decoder", placement.StateFeatures, hidden, false)
	m.attention = nn.NewAttention(&m.Layout, "attention", hidden, hidden)
	m.query = nn.NewDense(&m.Layout, "query", 3*hidden, 2*hidden, 1)
	m.host = nn.NewDense(&m.Layout, "host", placement.HostFeatures, 2*hidden, 1.4)
	m.host.Activation = nn.ReLU
	m.scorer = nn.NewMLP(&m.Layout, "scorer", 2*hidden, []int{hidden}, nn.ReLU, 1, 0.1)
	m.baseline = nn.NewMLP(&m.Layout, "baseline", placement.SummaryFeatures, []int{hidden}, nn.Tanh, 1, 0.1)
	return m
}

// A step is the placing of one VNF. Each matrix has a row for each draft.
type step struct {
	logits  *nn.Value
	p, logP nn.Matrix
	choices []int32
}

// decode finishes drafts that have just been started, one for each temperature, and
// appends a step for each VNF. At a temperature of 0, a draft takes the likeliest
// host. On a tape that is learning, every temperature must be 1.
func (m *Model) decode(t *nn.Tape, steps []step, drafts *placement.Drafts, temperatures []float32, rng *random.Source) []step {
	vnfs := len(drafts.VNFs)
	batch := len(temperatures)
	chain := t.Matrix(vnfs, placement.VNFFeatures)
	for vnf := range vnfs {
		drafts.DescribeVNF(vnf, chain.Row(vnf))
	}
	memory := m.encoder.States(t, t.Input(chain), 1)
	decoder := m.decoder.Start(t, vnfs, batch)

	for vnf := range vnfs {
		// Drafts that have made the same choices so far get the same scores, so only one of each kind is scored.
		kinds := t.Indices(batch)
		firsts := drafts.Kinds(t.Indices(batch)[:0], kinds)
		progress := t.Matrix(len(firsts), placement.StateFeatures)
		hosts := t.Matrix(len(firsts)*placement.Choices, placement.HostFeatures)
		offered := t.Mask(batch * placement.Choices)
		here := t.Indices(len(firsts))
		for i, kind := range kinds {
			own := offered[i*placement.Choices:][:placement.Choices]
			if first := int(firsts[kind]); first != i {
				drafts.OfferAsTo(i, first)
				copy(own, offered[first*placement.Choices:])
				continue
			}
			from := int(kind) * placement.Choices
			drafts.Offer(i, progress.Row(int(kind)), hosts.Slice(from, from+placement.Choices).Data, own)
			here[kind] = int32(vnf)
		}

		state := decoder.Next(t, t.Input(t.Gather(progress, kinds, progress.Cols)))
		state = nn.Gather(t, state, firsts)
		context := m.attention.Forward(t, state, memory)
		query := m.query.Forward(t, nn.Concat(t, state, context, nn.Gather(t, memory, here)))
		scores := m.scorer.Forward(t, m.host.Conditioned(t, t.Input(hosts), query))

		logits := nn.Gather(t, nn.Reshape(t, scores, placement.Choices), kinds)
		now := choose(t, logits, offered, temperatures, rng)
		for i, choice := range now.choices {
			drafts.Choose(i, int(choice))
		}
		steps = append(steps, now)
	}
	return steps
}

// choose picks one of the offered hosts for each draft.
func choose(t *nn.Tape, logits *nn.Value, offered []bool, temperatures []float32, rng *random.Source) step {
	for i, temperature := range temperatures {
		if temperature > 0 && temperature != 1 {
			kernel.Scale(logits.Row(i), logits.Row(i), 1/temperature)
		}
	}
	now := step{logits: logits, choices: t.Indices(len(temperatures))}
	now.p, now.logP = t.LogProbabilities(logits.Matrix, offered)
	for i, temperature := range temperatures {
		if temperature > 0 {
			now.choices[i] = int32(nn.Sample(now.p.Row(i), rng.Float64()))
		} else {
			now.choices[i] = int32(nn.Best(now.p.Row(i), nil))
		}
	}
	return now
}
