package migration

import (
	"slices"
	"sync"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Replay is what the simulators play: a problem's training traffic, of at
// least three slots, and its outlook.
type Replay struct {
	Problem Problem
	Traffic Traffic
	Outlook Outlook

	once    sync.Once
	built   *Model
	demands []demand
}

// Replay returns that of some traffic. It shares the model, whose paths take long to find in a large network.
func (m *Model) Replay(t Traffic, o *Outlook) Replay {
	return Replay{Problem: m.Problem, Traffic: t, Outlook: *o, built: m}
}

func (r *Replay) model() *Model {
	r.once.Do(func() {
		if r.built == nil {
			r.built = NewModel(r.Problem)
		}
		r.demands = r.built.demand(&r.Outlook)
	})
	return r.built
}

// An episode is a stretch of the traffic, made a little heavier or lighter.
type episode struct {
	Slot, End int
	Scale     float64
	Before    codec.Vector[int32] // the hosts of the slot before
	Taken     []int               // the actions so far in this slot

	// These are empty while every VNF runs on its host.
	Running codec.Vector[int32]
	Moves   []Move
}

// A player is the part of an Env that keeps its episode. What is worked out within
// a slot is too large for a snapshot, so it is worked out again from the actions.
type player struct {
	*Replay
	episode
	open    func(o *Outlook, slot int, scale float64, s *State)
	take    func(action int)
	current bool // whether what those have done follows from the episode
}

func (p *player) State() any {
	p.current = false // the caller may overwrite it
	return &p.episode
}

func (p *player) Reset(seed uint64) {
	const slots, scaling = 400, 0.12
	rng := random.Source(seed)
	last := p.Traffic.Slots() - 1
	from := 1 + rng.IntN(last-1)
	_, gap := p.Traffic.Stretch(from)
	last = max(gap-1, from+1)
	p.episode = episode{
		Slot: from, End: min(from+1+rng.IntN(slots), last), Scale: rng.Uniform(1-scaling, 1+scaling), Before: convert[int32](p.model().Start()),
	}
	p.current = false
}

func (p *player) catchUp() {
	if !p.current {
		p.open(&p.Outlook, p.Slot, p.Scale, p.state())
		for _, action := range p.Taken {
			p.take(action)
		}
		p.current = true
	}
}

// state is that at the start of the slot. A network without one working host is planned for as if it were whole.
func (p *player) state() *State {
	s := p.model().NewState(convert[int](p.Before))
	if len(p.Running) > 0 {
		s.Running = convert[int](p.Running)
		s.Moves = slices.Clone(p.Moves)
	}
	if down := p.Problem.Failures.At(p.Slot - 1); len(p.model().under(down).servers) > 0 {
		s.Down = down
	}
	p.model().under(s.Down).stop(s)
	return s
}

// advance plays the slot on some hosts, with its true traffic, and goes on to the next.
func (p *player) advance(hosts []int) Score {
	mbps := slices.Clone(p.Traffic.Row(p.Slot))
	for c := range mbps {
		mbps[c] *= p.Scale
	}
	s := p.state()
	copy(s.Hosts, hosts)
	score := p.model().Settle(s, mbps, p.Problem.Failures.At(p.Slot))
	p.Slot++
	p.Before = convert[int32](hosts)
	p.Running = nil
	p.Moves = nil
	if !slices.Equal(s.Running, hosts) {
		p.Running = convert[int32](s.Running)
		p.Moves = s.Moves
	}
	p.Taken = p.Taken[:0]
	p.current = false
	return score
}

func (p *player) ended() bool { return p.Slot >= p.End }

func convert[To, From int | int32](hosts []From) []To {
	converted := make([]To, len(hosts))
	for i, host := range hosts {
		converted[i] = To(host)
	}
	return converted
}
