package upf

import (
	"fmt"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/numeric/random"
)

// PaperShape is the paper's five observations, and its three actions, which are
// the first three moves: wait, start a pod, stop one.
var PaperShape = envs.Shape{Observations: 5, Actions: 3, Masked: true}

// PaperObservations names those.
var PaperObservations = []string{"serving / max pods", "booting / max pods", "sessions / slots", "free slots / slots", "rate / 500"}

// paperRate is what the paper divides the arrival rate by.
const paperRate = 500

// paperProblem is the paper's decision problem, as a view of readings.
type paperProblem struct {
	settings *Settings
	kappa    float64 // the weight of blocking in the reward
}

// observe fills in the observation and the mask.
func (p paperProblem) observe(r Reading, x []float32, allowed []bool) {
	s := p.settings
	x[0] = float32(r.Serving) / float32(s.MaxPods)
	x[1] = float32(r.Booting) / float32(s.MaxPods)
	x[2] = float32(r.Sessions) / float32(s.Slots)
	x[3] = float32(r.Serving*s.Slots-r.Sessions) / float32(s.Slots)
	x[4] = float32(float64(r.Arrivals) / s.DecideEvery.Seconds() / paperRate)
	allowed[0] = true
	allowed[1] = r.Replicas() < s.MaxPods
	allowed[2] = r.Replicas() > s.MinPods
}

// replicas returns what an action asks for.
func (p paperProblem) replicas(r Reading, action int) int {
	return p.settings.clamp(r.Replicas() + moves[action])
}

// reward is minus κ times the blocking if that is over the budget, and otherwise
// minus the pods. The pods are a share of the most, without which blocking
// would always be the better choice.
func (p paperProblem) reward(r Reading) float64 {
	if blocking := float64(r.Blocked) / float64(max(r.Arrivals, 1)); blocking > p.settings.MaxBlocking {
		return float64(-p.kappa * blocking)
	}
	return -float64(r.Serving) / float64(p.settings.MaxPods)
}

// A PaperSimulator trains the paper's agent, in one unending pass through some traffic.
type PaperSimulator struct {
	Settings Settings
	Traffic  Traffic
	Kappa    float64
}

// Shape implements envs.Simulator.
func (*PaperSimulator) Shape() envs.Shape { return PaperShape }

// New implements envs.Simulator.
func (s *PaperSimulator) New() envs.Env {
	return &paperEnv{paper: paperProblem{settings: &s.Settings, kappa: s.Kappa}, Pool: pool{settings: &s.Settings, traffic: s.Traffic}}
}

type paperEnv struct {
	paper paperProblem
	Pool  pool
	Last  Reading
}

func (e *paperEnv) State() any { return e }

func (e *paperEnv) Reset(seed uint64) {
	rng := random.Source(seed)
	e.Pool.reset(rng.Uniform(0, e.Pool.traffic.Seconds()), rng.Uint64())
	e.Last, _ = e.Pool.step(e.Pool.Serving)
}

func (e *paperEnv) Observe(x []float32, allowed []bool) { e.paper.observe(e.Last, x, allowed) }

func (e *paperEnv) Step(action int) envs.Step {
	e.Last, _ = e.Pool.step(e.paper.replicas(e.Last, action))
	return envs.Step{Reward: e.paper.reward(e.Last)}
}

// An Agent answers an observation, and the reward for its last action, with an
// allowed action. It may overwrite the observation, and may learn as it goes.
type Agent = func(observation []float32, allowed []bool, reward float64) int

// PaperAgent is the Family of an agent of the paper's problem. Its dial, which
// the paper does not have, hides so many pods' worth of free slots from it.
type PaperAgent struct {
	Kappa    float64
	NewAgent func() Agent `msgpack:"-"`
}

// Controller implements Family.
func (a PaperAgent) Controller(s *Settings, dial float64) Controller {
	paper := paperProblem{settings: s, kappa: a.Kappa}
	agent := a.NewAgent()
	x := make([]float32, PaperShape.Observations)
	allowed := make([]bool, PaperShape.Actions)
	return func(r Reading) int {
		paper.observe(r, x, allowed)
		x[3] -= float32(dial)
		return paper.replicas(r, agent(x, allowed, paper.reward(r)))
	}
}

// Describe implements Family.
func (a PaperAgent) Describe(_ *Settings, dial float64) string {
	if dial == 0 {
		return fmt.Sprintf("κ %g", a.Kappa)
	}
	return fmt.Sprintf("κ %g, headroom %.2f", a.Kappa, dial)
}
