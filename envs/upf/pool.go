package upf

import (
	"cmp"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A pool is the simulator. Its exported fields are its state.
type pool struct {
	settings *Settings
	traffic  Traffic
	lost     int      // sessions, since the last step
	order    []uint64 // memory for serveMemoryless

	Start     float64 // seconds into the traffic at the first decision
	Decisions int
	Serving   int
	Sessions  int
	Ready     codec.Vector[int32]   // for each booting pod, oldest first: the decision after which it starts to serve
	Ends      codec.Vector[float64] // the times that sessions end, unless their lengths are exponential; a heap, unless the pool sweeps

	Pods  []codec.Vector[float64] `msgpack:",omitempty"` // in place of Ends behind a blind balancer: those of each serving pod
	Fluid *fluid                  `msgpack:",omitempty"` // in place of either, if the pool is large

	Meter     meter
	Newcomers newcomers

	Requests random.Source // decides the arrivals and nothing else, so that every controller meets the same ones
	Chance   random.Source
}

// usage is what a stretch of time cost.
type usage struct {
	podSeconds, bootSeconds float64 // a draining pod's time all counts when it is stopped
	arrivals, blocked       int
}

// reset starts a pool that is in balance with the traffic at a time.
func (p *pool) reset(start float64, seed uint64) {
	p.begin(start, seed, p.settings.Large(p.traffic))
}

func (p *pool) begin(start float64, seed uint64, asFluid bool) {
	s := p.settings
	*p = pool{settings: s, traffic: p.traffic, Start: start, Requests: random.New(seed, "requests"), Chance: random.New(seed, "chance")}
	load := float64(p.traffic.expected(start, start+1) * s.Session.Seconds())
	p.Serving = s.podsFor(load, s.MaxBlocking)
	switch {
	case asFluid:
		p.Fluid = newFluid(s, p.Serving, load)
		p.Sessions = int(p.Fluid.Cohorts[0].sessions())
	case s.Blind():
		p.fillBlind(load)
	default:
		p.fill(load)
	}
	p.Meter.Shown = measurement{Sessions: p.Sessions, Arrivals: p.traffic.expected(start, start+s.DecideEvery.Seconds())}
}

// fill gives the pool the sessions of a steady load.
func (p *pool) fill(load float64) {
	p.Sessions = min(p.Chance.Poisson(load), p.Serving*p.settings.Slots)
	if p.settings.SessionLaw != exponential {
		for range p.Sessions {
			p.Ends = append(p.Ends, p.Start+p.remainingLength())
		}
		slices.Sort(p.Ends)
	}
}

func (p *pool) now() float64 {
	return p.Start + float64(float64(p.Decisions)*p.settings.DecideEvery.Seconds())
}

// step applies a decision, and runs until the next.
func (p *pool) step(replicas int) (Reading, usage) {
	s := p.settings
	from := p.now()
	u := usage{blocked: p.lost}
	p.lost = 0
	replicas = s.clamp(replicas)
	if p.Newcomers.Pods > 0 {
		replicas = max(replicas, p.Serving+len(p.Ready))
	}
	early := s.Boot % s.DecideEvery
	if more := replicas - p.Serving - len(p.Ready); more > 0 {
		p.startBoots(more)
	}
	p.Ready = p.Ready[:max(0, replicas-p.Serving)]
	if p.Serving > replicas {
		p.stop(p.Serving-replicas, cmp.Or(s.DrainTimeout.Seconds(), math.Inf(1)), &u)
	}

	// Pods are started only at decisions, so they all become ready at one point of the interval.
	ready := from + early.Seconds()
	p.run(0, from, ready, &u)
	p.finishBoots()
	p.Decisions++
	p.run(1, ready, p.now(), &u)
	if early == 0 {
		p.finishBoots()
	}
	reading := p.Meter.read(s, p.Decisions, Reading{
		Serving:  p.Serving,
		Booting:  len(p.Ready),
		Sessions: p.Sessions,
		Arrivals: u.arrivals,
		Blocked:  u.blocked,
	})
	if s.ReportDelay > 0 {
		reading = p.Newcomers.hide(s, p.Decisions, reading)
	}
	return reading, u
}

// startBoots appends in runs that double, since a large pool starts pods by the thousand.
func (p *pool) startBoots(pods int) {
	first := len(p.Ready)
	p.Ready = append(p.Ready, int32(p.Decisions+int(p.settings.Boot/p.settings.DecideEvery)))
	for started := 1; started < pods; started *= 2 {
		p.Ready = append(p.Ready, p.Ready[first:first+min(started, pods-started)]...)
	}
}

func (p *pool) finishBoots() {
	const mostMoved = 256 // past which it is quicker to let a later start find new memory
	if len(p.Ready) == 0 || int(p.Ready[0]) > p.Decisions {
		return
	}
	done, _ := slices.BinarySearch(p.Ready, int32(p.Decisions+1))
	p.Serving += done
	if len(p.Ready) > mostMoved {
		p.Ready = p.Ready[done:]
	} else {
		p.Ready = slices.Delete(p.Ready, 0, done)
	}
	if p.settings.ReportDelay > 0 {
		p.Newcomers.Joined += done
	}
	if p.Fluid != nil {
		p.Fluid.start(p.settings, done)
	} else if p.settings.Blind() {
		p.Pods = append(p.Pods, make([]codec.Vector[float64], done)...)
	}
}

// run passes the first or second part of a decision, in which the pods do not change.
func (p *pool) run(part int, from, to float64, u *usage) {
	if to <= from {
		return
	}
	expected := p.traffic.expected(from, to)
	arrivals := p.Requests.Poisson(expected)
	u.arrivals += arrivals
	u.podSeconds += float64(float64(p.Serving) * (to - from))
	u.bootSeconds += float64(float64(len(p.Ready)) * (to - from))
	switch {
	case p.Fluid != nil:
		u.blocked += p.serveFluid(part, arrivals, expected)
	case p.settings.Blind():
		u.blocked += p.serveBlind(arrivals, from, to)
	case p.settings.SessionLaw == exponential:
		u.blocked += p.serveMemoryless(arrivals, to-from)
	default:
		u.blocked += p.serveTimed(arrivals, from, to)
	}
}

// stop drains so many random serving pods. The timeout is that of the settings, or 0 if the pods fail.
func (p *pool) stop(pods int, timeout float64, u *usage) {
	if p.Fluid != nil {
		p.drainFluid(pods, timeout == 0, u)
		return
	}
	for range pods {
		if p.settings.Blind() {
			p.drainBlind(p.now(), timeout, u)
		} else {
			p.drain(p.now(), timeout, u)
		}
	}
}

// drain stops a random serving pod. It runs until its last session ends, or
// until the timeout drops those that are left.
func (p *pool) drain(now, timeout float64, u *usage) {
	s := p.settings
	longest := 0.0
	for slot := range s.Slots {
		if p.Chance.IntN(s.Slots*p.Serving-slot) >= p.Sessions {
			continue
		}
		p.Sessions--
		var left float64
		if s.SessionLaw == exponential {
			left = float64(s.Session.Seconds() * p.Chance.Exponential())
		} else {
			left = p.removeEnd(p.Chance.IntN(len(p.Ends))) - now
		}
		longest = max(longest, min(left, timeout))
		if left > timeout {
			u.blocked++
		}
	}
	p.Serving--
	u.podSeconds += longest
}

// lose makes a share of the serving pods fail, with their sessions.
func (p *pool) lose(share float64) {
	var u usage
	p.stop(int(share*float64(p.Serving)), 0, &u)
	p.lost += u.blocked
}
