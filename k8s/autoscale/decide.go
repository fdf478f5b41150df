package autoscale

import (
	"fmt"
	"math"
	"time"

	"github.com/troupe/troupe/envs/upf"
)

// A decider turns measurements into replicas, under the safety rules. It has no
// clock and does no I/O: it is called once for each Settings.DecideEvery.
type decider struct {
	pool           upf.Settings // whose limits are those of the replicas
	peakRate       float64      // of the training traffic
	maxScaleIn     int          // or 0 for a tenth of the replicas
	policy, erlang upf.Controller

	arrivals, blocked float64 // what rounding has left over
	trusted           float64 // the last rate that was not in doubt
	smoothed          float64 // the rate, over about five decisions
	beyond            bool    // it is past the training traffic

	frontEnds int           // the series that have lately counted requests
	missedFor time.Duration // how long there have been fewer
}

// A decision is the replicas to run.
type decision struct {
	replicas int
	fallback bool // Erlang-B chose them, not the policy
}

// forgetAfter is how long a front end's series is missed before it counts as retired.
const forgetAfter = 15 * time.Minute

// miss doubts a measurement that lacks some of the front ends. Unlike pods they
// cannot be listed, and a silent one soon leaves the query's window.
func (d *decider) miss(m *measurement) {
	if d.missedFor += d.pool.DecideEvery; m.frontEnds >= d.frontEnds || d.missedFor > forgetAfter && m.doubt == "" {
		d.frontEnds, d.missedFor = m.frontEnds, 0
	} else if m.doubt == "" {
		m.doubt = fmt.Sprintf("--requests: %d of %d series are left", m.frontEnds, d.frontEnds)
	}
}

func (d *decider) decide(replicas, ready int, m measurement) decision {
	if replicas == 0 { // as with an HPA, this is how a person switches a service off
		return decision{}
	}
	wanted := replicas
	if !m.blind {
		wanted = d.consult(replicas, ready, m)
	}
	fewest := replicas
	if m.doubt == "" && !m.blind {
		step := d.maxScaleIn
		if step == 0 {
			step = (replicas + 9) / 10
		}
		full := int(math.Ceil(m.sessions / float64(d.pool.Slots)))
		fewest = min(replicas, max(replicas-step, full))
	}
	return decision{max(min(wanted, d.pool.MaxPods), d.pool.MinPods, fewest), d.beyond}
}

// consult shows a reading to both controllers, so that either is ready to take
// over, and returns what the one in charge wants.
func (d *decider) consult(replicas, ready int, m measurement) int {
	if m.doubt != "" { // a pod that is not heard from has not lost its load
		m.requests = max(m.requests, d.trusted)
	} else {
		d.trusted = m.requests
	}
	seconds := d.pool.DecideEvery.Seconds()
	r := upf.Reading{Serving: min(ready, replicas), Booting: max(replicas-ready, 0), Sessions: int(math.Round(m.sessions))}
	r.Arrivals = upf.Whole(&d.arrivals, m.requests*seconds)
	r.Blocked = min(upf.Whole(&d.blocked, m.blocked*seconds), r.Arrivals)
	if r.Serving >= d.pool.MaxPods { // or the policy would run up a debt for what no decision could have served
		r.Blocked = min(r.Blocked, int(d.pool.MaxBlocking*float64(r.Arrivals)))
	}
	byPolicy, byErlang := d.policy(r), d.erlang(r)

	// √(peak/seconds) is three deviations of the smoothed rate, so chance alone seldom crosses the margin.
	d.smoothed += (m.requests - d.smoothed) / 5
	d.beyond = d.smoothed > 1.1*d.peakRate+math.Sqrt(d.peakRate/seconds) || d.beyond && d.smoothed > d.peakRate
	if !d.beyond {
		return byPolicy
	}
	// The baseline's smoothing was tuned on calmer traffic, and may lag a surge.
	largest := float64(d.pool.MaxPods*d.pool.Slots) / d.pool.Session.Seconds()
	return max(byErlang, d.pool.PodsNeeded(min(d.smoothed, 2*largest)))
}
