package migration

import "github.com/troupe/troupe/envs"

// A remapper is the paper's Table 1. It goes through the VNFs of each node whose
// forecast utilisation is out of the band, and an action names the VNF's new host.
type remapper struct {
	projection
	band       Band
	vnf, tries int // the one in hand, and the infeasible hosts named for it
}

const (
	mostTries  = 3
	infeasible = 0.1 // the paper's 1/ε: the cost of some fifty moves
)

// PaperShape is that of a PaperSimulator on so many hosting nodes, to which it ties a policy.
func PaperShape(servers int) envs.Shape {
	return envs.Shape{Observations: 4*servers + 3, Actions: servers}
}

func (r *remapper) open(o *Outlook, slot int, scale float64, s *State) {
	r.projection.open(o, slot, scale, s)
	r.seek(0)
}

func (r *remapper) seek(from int) {
	r.tries = 0
	for r.vnf = from; !r.done(); r.vnf++ {
		if u := r.nodes[r.hosts[r.vnf]].utilisation(); u < r.band.Low || u > r.band.High {
			return
		}
	}
}

func (r *remapper) done() bool { return r.vnf == len(r.vnfs) }

func (r *remapper) take(action int) (feasible bool) {
	m := move{vnf: r.vnf, from: r.hosts[r.vnf], to: r.whole.servers[action]}
	feasible = m.to == m.from || r.fits(m, r.band.High)
	if feasible && m.to != m.from {
		r.move(m)
	}
	r.tries++
	if feasible || r.tries == mostTries {
		r.seek(r.vnf + 1)
	}
	return feasible
}

// describe shows each node's load, and what the VNF in hand needs and where it could go.
func (r *remapper) describe(observation []float32) {
	clear(observation)
	for i, n := range r.whole.servers {
		observation[4*i] = float32(r.nodes[n].cpu.mean)
		observation[4*i+1] = float32(r.nodes[n].memory.mean)
	}
	if r.done() {
		return
	}
	v := r.vnfs[r.vnf]
	from := r.hosts[r.vnf]
	previous, next := r.neighbours(r.vnf)
	for i, n := range r.whole.servers {
		spare := min(r.spareMS(v.chain), r.whole.Chains[v.chain].MaxDelayMS) + r.legMS(r.vnf, previous, from, next) - r.legMS(r.vnf, previous, n, next)
		observation[4*i+2] = float32(flag(n == from))
		observation[4*i+3] = float32(spare)
		if !r.Nodes[n].CanHost() {
			observation[4*i+3] = -float32(r.whole.Chains[v.chain].MaxDelayMS)
		}
	}
	put(observation[4*len(r.whole.servers):], v.CPUPerMbps*r.median[v.chain], v.memory(r.median[v.chain]), float64(r.tries))
}

// Paper lets a policy of the paper's method remap VNFs. After an infeasible host it names another.
func (m *Model) Paper(o *Outlook, band Band, choose func(observation []float32, allowed []bool) int) Planner {
	r := &remapper{projection: newProjection(m, Tail{}), band: band}
	shape := PaperShape(m.Servers())
	observation := make([]float32, shape.Observations)
	untried := make([]bool, shape.Actions)
	return func(slot int, s *State) {
		for r.open(o, slot, 1, s); !r.done(); {
			if r.tries == 0 {
				for i := range untried {
					untried[i] = true
				}
			}
			r.describe(observation)
			action := choose(observation, untried)
			untried[action] = false
			r.take(action)
		}
		copy(s.Hosts, r.hosts)
	}
}

// A PaperSimulator is the paper's method: nothing is masked, an infeasible action
// is penalised, and the reward is the slot's true cost.
type PaperSimulator struct {
	Replay
	Band Band
}

// Shape implements envs.Simulator.
func (s *PaperSimulator) Shape() envs.Shape { return PaperShape(s.model().Servers()) }

// New implements envs.Simulator.
func (s *PaperSimulator) New() envs.Env {
	r := &remapper{projection: newProjection(s.model(), Tail{}), band: s.Band}
	return &paperEnv{remapper: r, player: player{Replay: &s.Replay, open: r.open, take: func(action int) { r.take(action) }}}
}

type paperEnv struct {
	remapper *remapper
	player
}

func (e *paperEnv) Observe(observation []float32, _ []bool) {
	e.catchUp()
	e.remapper.describe(observation)
}

func (e *paperEnv) Step(action int) (step envs.Step) {
	r := e.remapper
	e.catchUp()
	if !r.done() {
		e.Taken = append(e.Taken, action)
		if !r.take(action) {
			step.Reward = -infeasible
		}
	}
	step.Instant = !r.done()
	if r.done() {
		step.Reward -= e.advance(r.hosts).Cost
		step.Truncated = e.ended()
	}
	return step
}
