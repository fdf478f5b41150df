package upf

import (
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Simulator trains a policy on random stretches of some traffic.
type Simulator struct {
	Settings Settings
	Traffic  Traffic
}

// Shape implements envs.Simulator.
func (*Simulator) Shape() envs.Shape { return Shape }

// New implements envs.Simulator.
func (s *Simulator) New() envs.Env {
	settings, _ := s.Settings.strided()
	return &env{Pool: pool{settings: settings, traffic: s.Traffic}}
}

type env struct {
	Pool     pool
	Observer observer
	Length   int // of the episode, in decisions
}

func (e *env) State() any { return e }

func (e *env) Reset(seed uint64) {
	rng := random.Source(seed)
	e.Pool.reset(rng.Uniform(0, e.Pool.traffic.Seconds()), rng.Uint64())
	e.Observer = observer{}
	e.Length = 1000 + rng.IntN(2000) // so that the copies do not all end together
	reading, _ := e.Pool.step(e.Pool.Serving)
	e.Observer.add(e.Pool.settings, reading)
}

// hintBoots are the times ahead, in boots, at which the critic is told how the
// pods now serving or booting compare with the true load.
var hintBoots = [...]float64{0, 0.33, 0.67, 1, 1.5, 2.25}

func (e *env) Observe(observation []float32, allowed []bool) {
	p := &e.Pool
	s := e.Pool.settings
	e.Observer.observe(s, 0, observation, allowed)

	interval := s.DecideEvery.Seconds()
	now := p.now()
	deviation := e.Observer.deviation(s)
	boot := max(s.Boot.Seconds(), 5*interval)
	booted := 0
	for i, boots := range hintBoots {
		ahead := float64(boots * boot)
		for booted < len(p.Ready) && int(p.Ready[booted]) <= p.Decisions+int(ahead/interval) {
			booted++
		}
		load := float64(p.traffic.rate(now+ahead) * s.Session.Seconds())
		observation[Shape.Seen()+i] = squash((float64((p.Serving+booted)*s.Slots) - load) / deviation)
	}
}

// Discount returns a γ under which a policy looks well past a boot and a session.
func (s *Settings) Discount() float64 {
	s, _ = s.strided()
	return 1 - 1/min(15+3*float64(s.Boot+s.Session+s.Scrape+s.MetricDelay)/float64(s.DecideEvery), 500)
}

// Step's reward is minus the pods beyond those that the arrivals would just
// fill. No action changes the arrivals, so leaving those out moves no optimum,
// and it cancels much of the noise in the cost.
func (e *env) Step(action int) envs.Step {
	s := e.Pool.settings
	reading, u := e.Pool.step(e.Observer.replicas(s, moves[action]))
	e.Observer.add(s, reading)
	pods := (u.podSeconds + float64(s.BootCost*u.bootSeconds)) / s.DecideEvery.Seconds()
	inPods := float64(s.Session) / float64(s.DecideEvery) / float64(s.Slots) // what one request fills
	return envs.Step{
		Reward:    float64(inPods*float64(u.arrivals)) - pods,
		Cost:      costScale * inPods * float64(u.blocked),
		Budget:    costScale * inPods * float64(u.arrivals) * s.Aim(),
		Truncated: e.Pool.Decisions >= e.Length,
	}
}

// costScale is about what a blocked request is worth in served ones at the
// paper's budget, so that the multiplier starts near where it ends.
const costScale = 8
