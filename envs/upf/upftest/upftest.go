// Package upftest plays controllers against a pool that may differ from the one
// that they were made for. It follows each pod and each session, and shares no
// code with the simulator.
package upftest

import (
	"math/rand/v2"
	"slices"

	"github.com/troupe/troupe/envs/upf"
)

// A World is how a service really behaves. Its decisions are a second apart.
type World struct {
	Rate    float64 // requests a second
	Session float64 // mean seconds, exponentially distributed
	Slots   int
	Boot    int     // seconds
	Stuck   float64 // the share of the replicas that never become ready
	Ceiling int     // the most pods that the cluster has room for, or 0
	Blind   bool    // a request tries one random pod only
}

// Paper is the paper's pool, under 200 requests a second.
func Paper() World { return World{Rate: 200, Session: 1, Slots: 8, Boot: 5} }

// A Pool is a World with its pods and sessions. The World may change between plays.
type Pool struct {
	World
	Replicas int

	rng     *rand.Rand
	serving []*pod
	holders []*pod // of each session
	booting []int  // the seconds that each has left
}

type pod struct{ sessions int }

// New returns an empty pool with as many pods as would just hold the load.
func New(w World, seed uint64) *Pool {
	p := &Pool{World: w, rng: rand.New(rand.NewPCG(seed, 0))}
	p.Replicas = 2 + int(w.Rate*w.Session)/w.Slots
	for range p.Replicas {
		p.serving = append(p.serving, new(pod))
	}
	return p
}

// A Result is the mean of the serving pods in a play, and the share of its requests that were blocked.
type Result struct{ Pods, Blocking float64 }

// Play lets a controller scale the pool for some minutes.
func (p *Pool) Play(controller upf.Controller, minutes int) Result {
	var pods, arrivals, blocked int
	for range 60 * minutes {
		p.resize()
		r := p.second()
		pods += r.Serving
		arrivals += r.Arrivals
		blocked += r.Blocked
		p.Replicas = controller(r)
	}
	return Result{Pods: float64(pods) / float64(60*minutes), Blocking: float64(blocked) / float64(arrivals)}
}

func (p *Pool) resize() {
	sound := p.Replicas - int(p.Stuck*float64(p.Replicas))
	if p.Ceiling > 0 {
		sound = min(sound, p.Ceiling)
	}
	for len(p.booting) > 0 && p.booting[0] == 0 {
		p.booting = p.booting[1:]
		p.serving = append(p.serving, new(pod))
	}
	for len(p.serving)+len(p.booting) < sound {
		p.booting = append(p.booting, p.Boot)
	}
	p.booting = p.booting[:max(sound-len(p.serving), 0)]
	for len(p.serving) > sound {
		stopped := p.rng.IntN(len(p.serving))
		p.serving = slices.Delete(p.serving, stopped, stopped+1)
	}
	for i := range p.booting {
		p.booting[i]--
	}
}

func (p *Pool) second() upf.Reading {
	r := upf.Reading{Serving: len(p.serving), Booting: p.Replicas - len(p.serving)}
	for now := 0.0; ; {
		events := p.Rate + float64(len(p.holders))/p.Session
		now += p.rng.ExpFloat64() / events
		if now > 1 {
			break
		}
		if p.rng.Float64()*events >= p.Rate {
			p.depart()
			continue
		}
		r.Arrivals++
		if !p.admit() {
			r.Blocked++
		}
	}
	for _, serving := range p.serving {
		r.Sessions += serving.sessions
	}
	return r
}

func (p *Pool) admit() bool {
	first := p.rng.IntN(len(p.serving))
	for i := range p.serving {
		chosen := p.serving[(first+i)%len(p.serving)]
		if chosen.sessions < p.Slots {
			chosen.sessions++
			p.holders = append(p.holders, chosen)
			return true
		}
		if p.Blind {
			break
		}
	}
	return false
}

func (p *Pool) depart() {
	leaving := p.rng.IntN(len(p.holders))
	last := len(p.holders) - 1
	p.holders[leaving].sessions--
	p.holders[leaving] = p.holders[last]
	p.holders = p.holders[:last]
}

// Enough returns the fewest serving pods that would block at most a share of the requests.
func (w World) Enough(budget float64) int {
	load := w.Rate * w.Session
	for pods := 1; ; pods++ {
		blocking := upf.ErlangB(pods*w.Slots, load)
		if w.Blind { // each pod is a pool of its own
			blocking = upf.ErlangB(w.Slots, load/float64(pods))
		}
		if blocking <= budget {
			return pods
		}
	}
}

// Differing returns worlds that each differ from Paper in one way, by name.
func Differing() map[string]World {
	changes := map[string]func(*World){
		"longer sessions":       func(w *World) { w.Session = 1.5 },
		"shorter sessions":      func(w *World) { w.Session = 0.5 },
		"smaller pods":          func(w *World) { w.Slots = 6 },
		"larger pods":           func(w *World) { w.Slots = 12 },
		"pods that never serve": func(w *World) { w.Stuck = 0.25 },
		"a blind balancer":      func(w *World) { w.Blind = true },
		"slow boots":            func(w *World) { w.Boot = 60 },
	}
	worlds := map[string]World{}
	for name, change := range changes {
		w := Paper()
		change(&w)
		worlds[name] = w
	}
	return worlds
}

// Holds reports whether a result blocks at most 1.5%, with at most 15% more pods than a budget of 1% needs.
func (w World) Holds(r Result) bool {
	return r.Blocking <= 0.015 && r.Pods <= 1.15*float64(w.Enough(0.01))
}
