package placement

import (
	"cmp"
	"context"
	"time"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/tasks/online"
)

// An outcome is what a method made of one request.
type outcome struct {
	hosts  []int
	err    error
	proven bool // that nothing is better
	took   time.Duration
}

// A player is a method, with what it made of some requests.
type player struct {
	method
	outcomes []outcome
	took     time.Duration // to decide, on average; 0 if that was not measured
}

// clock measures how long each player takes to decide on some requests. It does so in this process,
// since a call's result must not depend on where it was done.
func (s *substrate) clock(ctx context.Context, entries []entry, players []player) {
	for i := range players {
		players[i].took = s.summarise(entries, s.placeEach(ctx, entries, players[i].place)).took
	}
}

// arrive draws the requests' times, which together ask for a share of the network's CPU.
func (s *substrate) arrive(entries []entry, load float64, rng random.Source) {
	var requests []placement.Request
	for _, e := range entries {
		requests = append(requests, e.Request)
	}
	for i, stay := range s.model.Stays(requests, load, rng) {
		entries[i].Given.Times = online.TimesOf(stay)
	}
}

// placeEach puts each request on the network as given.
func (s *substrate) placeEach(ctx context.Context, entries []entry, method placement.Method) []outcome {
	free := s.model.Whole()
	return parallel.Map(entries, func(e entry) (o outcome) {
		if o.err = cmp.Or(e.Fault, ctx.Err()); o.err == nil {
			start := time.Now()
			c := s.model.Case(&e.Request, free)
			o.hosts, o.err = c.Place(e.Given.inTime(method))
			o.proven = c.Proven
			o.took = time.Since(start)
		}
		return o
	})
}

// placeOnline takes the requests in the order of their arrival, and then of the file.
func (s *substrate) placeOnline(ctx context.Context, entries []entry, method placement.Method) []outcome {
	b := s.model.NewBook()
	outcomes := make([]outcome, len(entries))
	for i, e := range entries {
		outcomes[i].err = e.Fault
	}
	for _, i := range online.Order(entries) {
		o := &outcomes[i]
		o.err = ctx.Err()
		if o.err != nil {
			continue
		}
		start := time.Now()
		c := s.model.Arrive(b, &entries[i].Request, entries[i].Given.Stay())
		o.hosts, o.err = c.Admit(entries[i].Given.inTime(method))
		o.proven = c.Proven
		o.took = time.Since(start)
	}
	return outcomes
}

// A summary is a method's outcomes in figures.
type summary struct {
	delays []float64     // of those that it placed
	took   time.Duration // on average
	proven int
}

func (s *substrate) summarise(entries []entry, outcomes []outcome) (sum summary) {
	for i, o := range outcomes {
		sum.took += o.took
		if o.err == nil {
			sum.delays = append(sum.delays, s.model.Delay(&entries[i].Request, o.hosts))
		}
		if o.proven {
			sum.proven++
		}
	}
	sum.took /= time.Duration(len(outcomes))
	return sum
}
