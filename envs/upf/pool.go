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
	lost     int // sessions, since the last step

	Start     float64 // seconds into the traffic at the first decision
	Decisions int
	Serving   int
	Sessions  int
	Ready     codec.Vector[int32]   // for each booting pod, oldest first: the decision after which it starts to serve
	Ends      codec.Vector[float64] // the times that sessions end, unless their lengths are exponential; a heap, unless the pool sweeps

	Meter meter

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
	s := p.settings
	*p = pool{settings: s, traffic: p.traffic, Start: start, Requests: random.New(seed, "requests"), Chance: random.New(seed, "chance")}
	load := float64(p.traffic.expected(start, start+1) * s.Session.Seconds())
	p.Serving = s.podsFor(load, s.MaxBlocking)
	p.Sessions = min(p.Chance.Poisson(load), p.Serving*s.Slots)
	p.Meter.Shown = measurement{Sessions: p.Sessions, Arrivals: p.traffic.expected(start, start+s.DecideEvery.Seconds())}
	if s.SessionLaw != exponential {
		for range p.Sessions {
			p.Ends = append(p.Ends, start+p.remainingLength())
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
	for p.Serving+len(p.Ready) < replicas {
		p.Ready = append(p.Ready, int32(p.Decisions+int(s.Boot/s.DecideEvery)))
	}
	p.Ready = p.Ready[:max(0, replicas-p.Serving)]
	for p.Serving > replicas {
		p.drain(from, cmp.Or(s.DrainTimeout.Seconds(), math.Inf(1)), &u)
	}

	// Pods are started only at decisions, so they all become ready at one point of the interval.
	ready := from + (s.Boot % s.DecideEvery).Seconds()
	p.run(from, ready, &u)
	p.finishBoots()
	p.Decisions++
	p.run(ready, p.now(), &u)
	if s.Boot%s.DecideEvery == 0 {
		p.finishBoots()
	}
	return p.Meter.read(s, p.Decisions, Reading{
		Serving:  p.Serving,
		Booting:  len(p.Ready),
		Sessions: p.Sessions,
		Arrivals: u.arrivals,
		Blocked:  u.blocked,
	}), u
}

func (p *pool) finishBoots() {
	var done int
	for done < len(p.Ready) && int(p.Ready[done]) <= p.Decisions {
		done++
	}
	p.Serving += done
	p.Ready = slices.Delete(p.Ready, 0, done)
}

// run passes a time in which the pods do not change.
func (p *pool) run(from, to float64, u *usage) {
	if to <= from {
		return
	}
	arrivals := p.Requests.Poisson(p.traffic.expected(from, to))
	u.arrivals += arrivals
	u.podSeconds += float64(float64(p.Serving) * (to - from))
	u.bootSeconds += float64(float64(len(p.Ready)) * (to - from))
	if p.settings.SessionLaw == exponential {
		u.blocked += p.serveMemoryless(arrivals, to-from)
	} else {
		u.blocked += p.serveTimed(arrivals, from, to)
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
	for range int(share * float64(p.Serving)) {
		p.drain(p.now(), 0, &u)
	}
	p.lost += u.blocked
}
