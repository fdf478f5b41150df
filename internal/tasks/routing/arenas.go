package routing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// An arena is a kind of trial.
type arena string

const (
	ownNetwork  arena = "network"
	stillField  arena = "still"
	movingField arena = "moving"
)

// A purpose is what a trial is for. No two share a seed.
type purpose string

const (
	forTest       purpose = ""
	forTuning     purpose = "tuning "
	forValidation purpose = "validation "
)

// A trial lasts trialSeconds, or less if it would send more than so many packets
// of flows, or if all the links together would be offered so many of their own.
const trialSeconds, flowPackets, linkPackets = 10, 5e5, 1e7

const (
	shortening = 4    // a trial that is not the test's is this many times as short
	variation  = 0.25 // and its loads and rates are moved by up to this share

	// Routing flows takes work in proportion to flows × links. Past this much in
	// all, trials that are not the test's repeat their loads, and so their routes.
	plannedWork = 200_000
)

// A ground is all that a packet trial depends on. It travels to the actors.
type ground struct {
	Models    []byte // a policy file, without the values
	Network   routing.Network
	Flows     []routing.Flow
	Generated bool // the flows were, so others like them can be
	Limits    routing.Limits
	Flags     trialFlags
	Seed      uint64

	policy *policy
	routed sync.Map // from a routesKey to a function that returns the paths
}

// An entrant is one of the policy's methods, with the margins that it plays by.
type entrant struct {
	Name    string
	Margins routing.Margins
}

// A heat is one trial, which some entrants play in turn.
type heat struct {
	Arena    arena
	Purpose  purpose
	Trial    int
	Entrants []entrant
}

var playing = &calls.Function[ground, heat, []routing.Outcome]{
	Name: "routing: trial",
	Do:   func(ctx context.Context, g *ground, h heat) ([]routing.Outcome, error) { return g.play(ctx, h) },
	Check: func(_ *ground, h heat, outcomes []routing.Outcome) error {
		impossible := func(o routing.Outcome) bool {
			return min(o.Blocked, o.Dropped, o.Late, o.Overdue) < 0 || o.Blocked+o.Dropped+max(o.Late, o.Overdue) > o.Sent
		}
		if len(outcomes) != len(h.Entrants) || slices.ContainsFunc(outcomes, impossible) {
			return errors.New("the outcomes are not those of the trial")
		}
		return nil
	},
}

func (s *scenario) ground(p *policy) (*ground, error) {
	models, err := policyfile.New(name, p.tensors(), p)
	if err != nil {
		return nil, err
	}
	return &ground{
		Models:    models.Encode(),
		Network:   *s.topology.links,
		Flows:     s.traffic.flows,
		Generated: s.Flows.Path == "",
		Limits:    s.limits(),
		Flags:     s.Trials,
		Seed:      s.seed,
		policy:    p,
	}, nil
}

// Open is called in each process that plays.
func (g *ground) Open() error {
	file, err := policyfile.Decode(g.Models)
	if err != nil {
		return err
	}
	g.policy, err = load(file)
	return err
}

// arenas returns those that can be played.
func (g *ground) arenas() (arenas []arena) {
	if slices.ContainsFunc(g.Flows, func(f routing.Flow) bool { return f.PacketsPerS > 0 }) {
		arenas = append(arenas, ownNetwork)
	}
	if g.policy.Fit.Covers(0, routing.LeastQueue) == nil && g.policy.Fit.Covers(0, routing.MostQueue) == nil {
		arenas = append(arenas, stillField, movingField)
	}
	return arenas
}

// A fixture is a trial, and what its flows tell those who route them.
type fixture struct {
	routing.Trial
	stated  []routing.Burst
	variant int // of the network's loads and flows
}

// fixture returns a heat's trial. Only the test's has bursts that are not as they are stated.
func (g *ground) fixture(ctx context.Context, h heat) (*fixture, error) {
	draw := g.field
	if h.Arena == ownNetwork {
		draw = g.network
	}
	f := draw(h)
	for i, flow := range f.Flows {
		f.stated = append(f.stated, flow.Burst)
		sent := &f.Flows[i].Burst
		if !sent.Stated() {
			*sent = g.Flags.alternate(i)
		}
		if h.Purpose == forTest {
			sent.PeakToMean = 1 + float64(g.Flags.Misstated*(sent.PeakToMean-1))
		}
	}
	if h.Purpose == forTest {
		f.Shape = g.Flags.BurstShape
	} else {
		f.Seconds /= shortening
	}
	if h.Arena == ownNetwork {
		return f, nil
	}
	plain := routing.Controller{Method: routing.Method{Model: routing.Exact{Portable: true}, Aim: routing.FewestHops}, Limits: g.Limits}
	return f, f.Congest(ctx, g.Limits, g.Flags.Congestion, plain.Paths)
}

func (g *ground) field(h heat) *fixture {
	seed := uint64(random.New(g.Seed, string(h.Purpose)+"field", h.Trial))
	field := routing.Field{Nodes: g.Flags.Radios, Seed: seed}
	if h.Arena == movingField {
		field.TopSpeed = g.Flags.TopSpeed
	}
	flows := routing.RandomFlows(field.Network(field.Places(0)), g.Limits, field.Nodes, 600, random.New(seed, "flows"))
	g.Flags.state(flows)
	return &fixture{Trial: routing.Trial{Field: field, Flows: flows, Seconds: trialSeconds, Seed: seed}}
}

func (g *ground) network(h heat) *fixture {
	seed := uint64(random.New(g.Seed, string(h.Purpose)+"trial", h.Trial))
	f := &fixture{Trial: routing.Trial{Network: &g.Network, Flows: slices.Clone(g.Flows), Seed: seed}}
	switch {
	case h.Purpose != forTest:
		f.variant = h.Trial % max(plannedWork/max(len(g.Flows)*len(g.Network.Links), 1), 1)
		rng := random.New(g.Seed, string(h.Purpose)+"loads", f.variant)
		f.Network = g.policy.varied(&g.Network, &rng)
		if g.Generated {
			f.Flows = lightFlows(f.Network, g.Limits, g.Flags, rng)
		}
		for i := range f.Flows {
			f.Flows[i].PacketsPerS *= rng.Uniform(1-variation, 1+variation)
		}
	case g.Generated && h.Trial > 0:
		// Methods differ far more from one draw of flows to the next than from one draw of packets
		// to the next, so an interval over the packets of one draw would say nothing of the network.
		f.variant = h.Trial
		f.Flows = lightFlows(f.Network, g.Limits, g.Flags, random.New(g.Seed, "flows", h.Trial))
	}
	var sent, own float64
	for _, flow := range f.Flows {
		sent += flow.PacketsPerS
	}
	for _, l := range f.Network.Links {
		if g.Limits.Allow(l) {
			own += float64(2 * l.Load * l.PacketsPerS)
		}
	}
	f.Seconds = min(trialSeconds, flowPackets/sent, linkPackets/own)
	return f
}

// varied returns a network under other loads, which the fit still covers.
func (p *policy) varied(n *routing.Network, rng *random.Source) *routing.Network {
	other := &routing.Network{Nodes: n.Nodes, Links: slices.Clone(n.Links)}
	for i, link := range n.Links {
		other.Links[i].Load = min(link.Load*rng.Uniform(1-variation, 1+variation), max(link.Load, p.Fit.Range.MostLoad))
	}
	return other
}

// told returns a way of steering that is told only what the flows state.
func (f *fixture) told(steer routing.Steer) routing.Steer {
	return func(ctx context.Context, n *routing.Network, flows []routing.Flow) ([][]int32, error) {
		flows = slices.Clone(flows)
		for i := range flows {
			flows[i].Burst = f.stated[i]
		}
		return steer(ctx, n, flows)
	}
}

// A routesKey tells apart the routes on the scenario's network, which many trials share.
type routesKey struct {
	entrant
	purpose purpose
	variant int
}

// play returns each entrant's outcome.
func (g *ground) play(ctx context.Context, h heat) ([]routing.Outcome, error) {
	f, err := g.fixture(ctx, h)
	if err != nil {
		return nil, err
	}
	outcomes := make([]routing.Outcome, len(h.Entrants))
	played := map[string]routing.Outcome{} // by routes that do not change, since margins often make no difference
	for i, e := range h.Entrants {
		method, err := g.policy.named(e.Name)
		if err != nil {
			return nil, err
		}
		method.Margins = e.Margins
		steer := f.told((&routing.Controller{Method: method, Limits: g.Limits, Unstated: g.Flags.unstated()}).Paths)
		if h.Arena == movingField {
			if outcomes[i], err = f.Run(ctx, g.Limits, steer); err != nil {
				return nil, err
			}
			continue
		}
		paths, err := g.paths(ctx, f, routesKey{entrant: e, purpose: h.Purpose, variant: f.variant}, steer)
		if err != nil {
			return nil, err
		}
		key := fmt.Sprint(paths)
		if _, done := played[key]; !done {
			fixed := func(context.Context, *routing.Network, []routing.Flow) ([][]int32, error) { return paths, nil }
			if played[key], err = f.Run(ctx, g.Limits, fixed); err != nil {
				return nil, err
			}
		}
		outcomes[i] = played[key]
	}
	return outcomes, nil
}

// paths routes the flows of a trial in which nothing moves.
func (g *ground) paths(ctx context.Context, f *fixture, key routesKey, steer routing.Steer) ([][]int32, error) {
	if f.Network == nil {
		return steer(ctx, f.Field.Network(f.Field.Places(0)), f.Flows)
	}
	type finder = func() ([][]int32, error)
	find, _ := g.routed.LoadOrStore(key, sync.OnceValues(func() ([][]int32, error) { return steer(ctx, f.Network, f.Flows) }))
	paths, err := find.(finder)()
	if err != nil { // it was cut short, and another call may go further
		g.routed.Delete(key)
	}
	return paths, err
}
