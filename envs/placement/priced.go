package placement

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/troupe/troupe/envs/worth"
	"github.com/troupe/troupe/internal/data/paths"
)

// Priced is the method for requests that arrive online. It weighs a placement's delay against
// the worth of the capacity that it takes from later requests.
type Priced struct {
	Weights []float64 // of package worth
	Usual   Usual
	Width   int  // of its beam
	Effort  int  // of the exact solver, whose quickest placement is a candidate too; 0 for none
	Refuses bool // a request that would keep out more than one later request
}

// Usual is the mean request of training.
type Usual struct {
	Size    float64 `json:"size"` // as in worth.Usual
	CPU     float64 `json:"cpu"`
	DelayMS float64 `json:"delay_ms"` // alone on the network
}

// ErrNotWorth is the error of a request that fits, and that Priced turns away.
var ErrNotWorth = errors.New("it fits, but would keep out more than one later request; --no-refusals places it")

const (
	// delayWorth is the share of a request that Priced gives up to save a usual request's whole delay.
	delayWorth = 0.1

	// assumedLoad serves until the book knows the demand. No request is refused before then.
	assumedLoad = 0.5
)

// worthGraph is worked out when it is first needed.
func (m *Model) worthGraph() *worth.Graph {
	m.graphOnce.Do(func() {
		var edges []paths.Edge
		for _, link := range m.Links {
			edges = append(edges, link.Edge)
		}
		m.graph = worth.NewGraph(len(m.Nodes), edges, m.NewBook().Whole())
	})
	return m.graph
}

// size is a request's CPU and rates, as shares of a mean host and a mean link.
func (m *Model) size(r *Request) float64 {
	g := m.worthGraph()
	size := g.Share(0, r.totalCPU())
	if len(m.Links) == 0 {
		return size
	}
	for hop := range len(r.VNFs) + 1 {
		size += g.Share(len(m.Nodes), r.rate(hop))
	}
	return size
}

// Usual returns the means of a mix.
func (m *Model) Usual(mix Mix) Usual {
	const enough = 256 // requests
	var usual Usual
	var placed float64
	some := mix[:min(len(mix), enough)]
	for i := range some {
		usual.Size += m.size(&some[i]) / float64(len(some))
		usual.CPU += some[i].totalCPU() / float64(len(some))
		hosts, err := m.Case(&some[i], m.Whole()).Place(NearestFit)
		if err == nil {
			usual.DelayMS += m.Delay(&some[i], hosts)
			placed++
		}
	}
	usual.Size = max(usual.Size, slack)
	usual.CPU = max(usual.CPU, slack)
	if usual.DelayMS == 0 {
		usual.DelayMS = max(m.linkMS, 1)
	} else {
		usual.DelayMS /= placed
	}
	return usual
}

// beams keep their memory between requests.
var beams = sync.Pool{New: func() any { return new(beam) }}

// Place is the Method. The case must have come from Arrive.
func (p Priced) Place(c *Case) ([]int, error) {
	leaves := !math.IsInf(c.stay.LifetimeS, 1)
	meanS, erlangs, known := c.book.Demand.Estimate()
	load := erlangs * p.Usual.CPU / c.supply()
	lifetimes := 1.0
	if !known {
		meanS = max(c.stay.LifetimeS, slack)
		load = assumedLoad
	} else if leaves {
		lifetimes = max(c.stay.LifetimeS/meanS, 1e-6)
	}
	oneRequest := p.oneRequest(c, load, lifetimes)

	b := beams.Get().(*beam)
	defer beams.Put(b)
	b.prices = c.worthGraph().NewPrices(p.Weights[:worth.Count], worth.Usual{LifetimeS: meanS, Size: p.Usual.Size})
	b.prices.Set(c.book, c.stay.LifetimeS, p.Usual.Size) // a chain's own size counts only in oneRequest and burden
	b.perMS = delayWorth * oneRequest / p.Usual.DelayMS
	hosts, err := b.cheapest(c, p.Width, p.Effort)
	if err != nil {
		return nil, err
	}
	if p.Refuses && known && leaves && p.burden(c, c.price(b.prices, hosts)) > oneRequest {
		return nil, ErrNotWorth
	}
	return hosts, nil
}

// cheapest returns the beam's placement. Given any effort, it returns the exact solver's quickest
// instead if that costs less, or if the beam has none within the case's limit on delay.
func (b *beam) cheapest(c *Case, width, effort int) ([]int, error) {
	hosts := b.search(c, width)
	var quickest []int
	err := ErrNotFound
	if effort > 0 {
		quickest, err = b.quickest(effort)
	}
	total := func(hosts []int) float64 {
		return c.price(b.prices, hosts) + float64(b.perMS*c.Delay(&c.Request, hosts))
	}
	switch {
	case hosts == nil:
		return quickest, err
	case err == nil && (!c.InTime(hosts) || total(quickest) < total(hosts)):
		return quickest, nil
	}
	return hosts, nil
}

// quickest asks the exact solver, about only the beam's hosts and the nearby ones if the network has others.
// Its bound alone would take time in the square of them all.
func (b *beam) quickest(effort int) ([]int, error) {
	c := b.Case
	few := c.among(slices.Concat(c.nearby(), b.pool[:b.ingress]))
	if len(few.hosts) == len(c.hosts) || len(c.hosts) <= mostConfined {
		return c.Exact(effort)
	}
	hosts, err := few.Exact(effort)
	if err != nil {
		return nil, cmp.Or(c.shutIn(), ErrNotFound)
	}
	return hosts, nil
}

// price is that of the capacity that a placement takes.
func (c *Case) price(prices *worth.Prices, hosts []int) (sum float64) {
	claims := c.Claims(&c.Request, hosts)
	for i, claim := range claims {
		var before float64
		for _, earlier := range claims[:i] {
			if earlier.Resource == claim.Resource {
				before += earlier.Amount
			}
		}
		sum += prices.Cost(claim.Resource, before+claim.Amount) - prices.Cost(claim.Resource, before)
	}
	return sum
}
