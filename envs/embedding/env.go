package embedding

import (
	"cmp"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/book"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Simulator lets an agent give each VNF of each request a host in turn, or refuse the
// request. An episode is a fresh stream on the empty network. Its rewards sum to the
// Objective's Score of the stream, times its length.
type Simulator struct {
	*Atlas
	Mix       *Mix
	Rate      float64 // arrivals a second
	Requests  int     // in an episode
	Objective Objective
}

// New implements envs.Simulator.
func (s *Simulator) New() envs.Env {
	return &env{Simulator: s, draft: newDraft(s.Atlas, s.Mix.LifetimeS)}
}

// Stream returns the requests of the episode with a seed.
func (s *Simulator) Stream(seed uint64) []Request { return s.drawn(seed)[:s.Requests] }

// drawn has a request beyond the episode, for its last observation.
func (s *Simulator) drawn(seed uint64) []Request {
	rng := random.New(seed, "episode")
	return s.Mix.Stream(s.Requests+1, s.Rate, &rng)
}

// An episode is all that an env's stream, book and draft follow from.
type episode struct {
	Seed        uint64
	Next        int   // the request in hand
	Chosen      []int // its hosts so far, in the order of their choice
	Leases      []book.Lease
	AwakeUntilS []float64 // by node
}

type env struct {
	*Simulator
	episode
	current bool // whether what follows is that of the episode

	stream     []Request
	streamSeed uint64
	offered    Tally // by all of the stream
	book       *book.Book
	draft      *draft
}

func (e *env) State() any {
	if e.current {
		e.Leases = nil
		for _, lease := range e.book.Leases() {
			e.Leases = append(e.Leases, book.Lease{UntilS: lease.UntilS, Claims: slices.Clone(lease.Claims)}) // the caller may overwrite them
		}
		slices.SortFunc(e.Leases, compareLeases) // whatever the order of the book's heap
	}
	e.current = false
	return &e.episode
}

func compareLeases(a, b book.Lease) int {
	return cmp.Or(cmp.Compare(a.UntilS, b.UntilS), slices.CompareFunc(a.Claims, b.Claims, func(x, y book.Claim) int {
		return cmp.Or(cmp.Compare(x.Resource, y.Resource), cmp.Compare(x.Amount, y.Amount))
	}))
}

func (e *env) Reset(seed uint64) {
	e.episode = episode{Seed: seed, AwakeUntilS: make([]float64, len(e.Nodes))}
	e.current = false
	e.catchUp()
	e.arrive(0)
}

func (e *env) catchUp() {
	if e.current {
		return
	}
	e.current = true
	if e.stream == nil || e.streamSeed != e.Seed {
		e.stream = e.drawn(e.Seed)
		e.streamSeed = e.Seed
		e.offered = Tally{}
		power := e.meanPower()
		for i := range e.Requests {
			e.offered.offer(&e.stream[i], e.stream[i].LifetimeS, power)
		}
	}
	e.book = e.NewBook()
	for _, lease := range e.Leases {
		e.book.Hold(slices.Clone(lease.Claims), lease.UntilS)
	}
	e.draft.open(e.book.Free(), &e.stream[e.Next])
	for _, host := range e.Chosen {
		e.draft.place(host)
	}
}

// arrive takes the first request in hand, from one on, that is not plainly lost.
func (e *env) arrive(from int) {
	for e.Next = from; ; e.Next++ {
		e.book.Advance(e.stream[e.Next].ArrivalS)
		if e.Next == e.Requests || e.Hopeless(e.book.Free(), &e.stream[e.Next]) == nil {
			break
		}
	}
	e.Chosen = nil
	e.draft.open(e.book.Free(), &e.stream[e.Next])
}

func (e *env) Observe(observation []float32, allowed []bool) {
	e.catchUp()
	e.draft.describe(observation, allowed)
	hints := observation[len(observation)-hintCount:]
	var free, whole [2]float64 // of the nodes' CPU, and of the links
	for _, host := range e.Hosts {
		free[0] += e.book.Free()[e.OfNode(CPU, host)]
		whole[0] += e.Nodes[host].Capacity[CPU]
	}
	for i, link := range e.Links {
		free[1] += e.book.Free()[e.OfLink(i)]
		whole[1] += link.Mbps
	}
	hints[cpuLeft] = share(free[0], whole[0])
	hints[bandwidthLeft] = share(free[1], whole[1])
	copy(hints[requestHints:], observation[nodeFeatures:rowWidth])
}

// Step passes no time until a request is decided.
func (e *env) Step(action int) envs.Step {
	e.catchUp()
	if e.Next == e.Requests { // all of the stream was plainly lost
		return envs.Step{Truncated: true}
	}
	r := &e.stream[e.Next]
	placed := action != refusal && e.draft.place(action-1)
	if placed && !e.draft.isWhole() {
		e.Chosen = append(e.Chosen, action-1)
		return envs.Step{Instant: true}
	}
	gained := e.offered
	if placed && e.book.Hold(e.Claims(r, e.draft.found), r.UntilS()) {
		e.accept(&gained, r, e.draft.found, r.LifetimeS, e.AwakeUntilS)
	}
	e.arrive(e.Next + 1)
	return envs.Step{Reward: e.Objective.Score(gained) * float64(e.Requests), Truncated: e.Next == e.Requests}
}
