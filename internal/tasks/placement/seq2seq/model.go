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
	m.scorer = nn.NewMLP(&m.Layout, "scorer", 2*hidden, []int{hidden}, 1, 0.1)
	m.scorer.Rectify()
	m.baseline = nn.NewMLP(&m.Layout, "baseline", placement.SummaryFeatures, []int{hidden}, 1, 0.1)
	return m
}

// A pass is one decoding of some drafts, with all that its gradient needs.
type pass struct {
	encoder, decoder nn.Tape
	memory           nn.Memory
	steps            [placement.MaxVNFs]step
	choices          []int // by (VNF, draft)
}

// A step is the placing of one VNF, in every draft.
type step struct {
	attention, scorer nn.Tape
	seen, hosts       nn.Matrix // the inputs of query and host
	p, logP           nn.Matrix
}

// decode finishes drafts that have just been started, one for each temperature.
// At a temperature of 0, a draft takes the likeliest host.
func (m *Model) decode(s *nn.Scratch, w *nn.Weights, p *pass, drafts *placement.Drafts, temperatures []float32, rng *random.Source) {
	vnfs := len(drafts.VNFs)
	batch := len(temperatures)
	chain := s.Matrix(vnfs, placement.VNFFeatures)
	states := s.Matrix(vnfs*batch, placement.StateFeatures)
	for t := range vnfs {
		drafts.DescribeVNF(t, chain.Row(t))
	}
	p.encoder = m.encoder.Forward(s, w, chain, 1)
	p.decoder = m.decoder.Start(s, states, batch)
	p.choices = p.choices[:0]
	p.memory = nn.NewMemory(s, m.encoder.States(s, p.encoder))

	for t := range vnfs {
		now := &p.steps[t]
		offered := s.Mask(batch * placement.Choices)
		here := s.Matrix(batch, p.memory.Values.Cols)
		now.hosts = s.Matrix(batch*placement.Choices, placement.HostFeatures)
		for i := range batch {
			from := i * placement.Choices
			to := (i + 1) * placement.Choices
			drafts.Offer(i, states.Row(t*batch+i), now.hosts.Slice(from, to).Data, offered[from:to])
			copy(here.Row(i), p.memory.Values.Row(t))
		}
		state := m.decoder.Step(w, p.decoder, t)
		now.attention = m.attention.Forward(s, w, state, &p.memory)
		now.seen = s.Beside(state, now.attention.Output(), here)
		query := m.query.Forward(s, w, now.seen)
		joint := m.host.Forward(s, w, now.hosts)
		for row := range joint.Rows() {
			kernel.Add(joint.Row(row), joint.Row(row), query.Row(row/placement.Choices))
		}
		kernel.ReLU(joint.Data, joint.Data)
		now.scorer = m.scorer.Forward(s, w, joint)

		logits := nn.Matrix{Cols: placement.Choices, Data: now.scorer.Output().Data}
		for i, temperature := range temperatures {
			if temperature > 0 {
				kernel.Scale(logits.Row(i), logits.Row(i), 1/temperature)
			}
		}
		now.p, now.logP = nn.Softmax(s, logits, offered)
		for i, temperature := range temperatures {
			choice := nn.Best(now.p.Row(i), nil)
			if temperature > 0 {
				choice = nn.Sample(now.p.Row(i), rng.Float64())
			}
			drafts.Choose(i, choice)
			p.choices = append(p.choices, choice)
		}
	}
}

// accumulate adds to grad the gradient of Σ advantage·ln π(draft) − bonus·entropy,
// for a pass at a temperature of 1, which it uses up. It returns the sum of the entropies.
func (m *Model) accumulate(s *nn.Scratch, w *nn.Weights, grad []float32, p *pass, advantages []float32, bonus float32) (entropies float64) {
	batch := len(advantages)
	hidden := p.memory.Values.Cols
	dStates := s.Matrix(len(p.choices), hidden)
	for t := range p.memory.Values.Rows() {
		now := &p.steps[t]
		dLogits := s.Matrix(batch*placement.Choices, 1)
		for i, advantage := range advantages {
			var entropy float32
			logP := now.logP.Row(i)
			d := dLogits.Data[i*placement.Choices:]
			for j, chance := range now.p.Row(i) {
				entropy -= float32(chance * logP[j])
			}
			for j, chance := range now.p.Row(i) {
				d[j] = chance * (float32(bonus*(logP[j]+entropy)) - advantage)
			}
			d[p.choices[t*batch+i]] += advantage
			entropies += float64(entropy)
		}
		dJoint := m.scorer[0].Backward(s, w, m.scorer.Accumulate(s, w, grad, now.scorer, dLogits))
		kernel.ReLUBack(dJoint.Data, now.scorer[0].Data)
		m.host.Accumulate(s, grad, now.hosts, dJoint)
		dQuery := s.Zeros(batch, dJoint.Cols)
		for i := range batch {
			kernel.AddRows(dQuery.Row(i), dJoint.Slice(i*placement.Choices, (i+1)*placement.Choices))
		}
		m.query.Accumulate(s, grad, now.seen, dQuery)
		dSeen := m.query.Backward(s, w, dQuery)
		dState := m.attention.Accumulate(s, w, grad, now.attention, &p.memory, s.Columns(dSeen, hidden, hidden))
		kernel.Add(dStates.Slice(t*batch, (t+1)*batch).Data, dState.Data, s.Columns(dSeen, 0, hidden).Data)
		kernel.AddRows(p.memory.Grad.Row(t), s.Columns(dSeen, 2*hidden, hidden))
	}
	m.decoder.AccumulateStates(s, w, grad, p.decoder, dStates)
	m.encoder.AccumulateStates(s, w, grad, p.encoder, p.memory.Grad)
	return entropies
}
