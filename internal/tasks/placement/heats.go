package placement

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/troupe/troupe/envs/book"
	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// This file has the methods play validation's and the test's requests as calls.

// A ground is a policy and a network. It travels to the actors.
type ground struct {
	Policy  []byte // its file
	Network placement.Network

	model   *placement.Model
	methods []method
}

// Open is called in each process that plays.
func (g *ground) Open() error {
	file, err := policyfile.Decode(g.Policy)
	if err != nil {
		return err
	}
	t, err := load(file)
	if err != nil {
		return err
	}
	g.model = modelOf(g.Network)
	g.methods = slices.Concat(t.methods(1), t.decodings(), t.pricedMethods(1, true))
	solver, err := t.deployed(exactName, 1)
	g.methods = append(g.methods, solver)
	return err
}

// A heat is some requests for one method.
type heat struct {
	Method   string // its key
	Requests []posed
	Online   bool
	Book     bookState // before them, if they arrive online
}

// posed is all of a request that a method is told.
type posed struct {
	Request    placement.Request
	MaxDelayMS *float64
	Stay       book.Stay
}

// A bookState is a book between two heats of a stream.
type bookState struct {
	Leases []book.Lease
	Stays  []book.Stay // the latest arrivals', from which it judges the demand
}

// heatResult has an item for each request.
type heatResult struct {
	Hosts  [][]int // empty for one that was not placed
	Proven []bool
	Book   bookState
}

var playing = &calls.Function[ground, heat, heatResult]{
	Name:  "placement: requests",
	Do:    func(ctx context.Context, g *ground, h heat) (heatResult, error) { return g.play(ctx, h) },
	Check: func(g *ground, h heat, r heatResult) error { return g.check(h, r) },
}

func (g *ground) play(ctx context.Context, h heat) (r heatResult, _ error) {
	m := slices.IndexFunc(g.methods, func(m method) bool { return m.key() == h.Method })
	if m < 0 {
		return r, fmt.Errorf("the policy has no method %q", h.Method)
	}
	whole := g.model.Whole()
	b := g.model.NewBook()
	for _, stay := range h.Book.Stays {
		b.Demand.Add(stay)
	}
	for _, lease := range h.Book.Leases {
		if !b.Hold(lease.Claims, lease.UntilS) {
			return r, errors.New("the requests that are staying do not fit on the network")
		}
	}
	for _, p := range h.Requests {
		if ctx.Err() != nil {
			return r, context.Cause(ctx)
		}
		place := (&request{MaxDelayMS: p.MaxDelayMS}).inTime(g.methods[m].place)
		var c *placement.Case
		var hosts []int
		if h.Online {
			c = g.model.Arrive(b, &p.Request, p.Stay)
			hosts, _ = c.Admit(place) // the table gives no reasons
		} else {
			c = g.model.Case(&p.Request, whole)
			hosts, _ = c.Place(place)
		}
		r.Hosts = append(r.Hosts, hosts)
		r.Proven = append(r.Proven, c.Proven)
	}
	r.Book = bookState{Leases: b.Leases(), Stays: b.Demand.Stays()}
	return r, nil
}

func (g *ground) check(h heat, r heatResult) error {
	if len(r.Hosts) != len(h.Requests) || len(r.Proven) != len(h.Requests) {
		return errors.New("the answers are not those of the requests")
	}
	unknown := func(host int) bool { return host < 0 || host >= len(g.model.Nodes) }
	whole := g.model.Whole()
	for i, hosts := range r.Hosts {
		if len(hosts) > 0 && (slices.ContainsFunc(hosts, unknown) || !g.model.Case(&h.Requests[i].Request, whole).Fits(hosts)) {
			return errors.New("an answer does not fit on the network")
		}
	}
	return nil
}

// An arena plays a policy's methods on a network.
type arena struct {
	heats *calls.Bound[ground, heat, heatResult]
}

func (s *substrate) arena(t *trained) (arena, error) {
	file, err := t.file()
	if err != nil {
		return arena{}, err
	}
	return arena{heats: playing.With(&ground{Policy: file.Encode(), Network: s.model.Network, model: s.model})}, nil
}

// So many requests make a heat. Online that is as many as a book remembers, so one that is restored sums them in the same order.
const aloneInHeat, onlineInHeat = 16, 256

func pose(entries []entry) (all []posed) {
	for _, e := range entries {
		all = append(all, posed{Request: e.Request, MaxDelayMS: e.Given.MaxDelayMS, Stay: e.Given.Stay()})
	}
	return all
}

// add appends a heat's outcomes to a player's.
func (p *player) add(r heatResult) {
	for i, hosts := range r.Hosts {
		o := outcome{hosts: hosts, proven: r.Proven[i]}
		if len(hosts) == 0 {
			o.err = errUnanswered
		}
		p.outcomes = append(p.outcomes, o)
	}
}

// play has each method place each request alone. The requests must be sound.
func (a arena) play(ctx context.Context, entries []entry, methods []method) ([]player, error) {
	requests := pose(entries)
	players := make([]player, len(methods))
	return players, calls.Each(len(methods), func(m int) error {
		var heats []heat
		for some := range slices.Chunk(requests, aloneInHeat) {
			heats = append(heats, heat{Method: methods[m].key(), Requests: some})
		}
		results, err := a.heats.Map(ctx, heats)
		players[m].method = methods[m]
		for _, r := range results {
			players[m].add(r)
		}
		return err
	})
}

// playOnline gives each method the same arrivals, which must be sound and in order.
func (a arena) playOnline(ctx context.Context, entries []entry, methods []method) ([]player, error) {
	requests := pose(entries)
	players := make([]player, len(methods))
	return players, calls.Each(len(methods), func(m int) error {
		players[m].method = methods[m]
		var state bookState
		for some := range slices.Chunk(requests, onlineInHeat) {
			r, err := a.heats.Call(ctx, heat{Method: methods[m].key(), Requests: some, Online: true, Book: state})
			if err != nil {
				return err
			}
			players[m].add(r)
			state = r.Book
		}
		return nil
	})
}
