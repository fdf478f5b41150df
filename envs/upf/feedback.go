package upf

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/detmath"
)

// Feedback stands between a real pool and a controller that trusts its Settings.
// It measures how the pool differs from them, and shows the controller the pool
// of those settings that would need as many pods. While the readings agree with
// the settings it changes nothing.
//
// Each way of differing has its own estimate:
//
//	sieve     a bad sample                             by what a pool could have served
//	boots     pods that do not become ready            by how long they have been booting
//	lengths   sessions that last longer or shorter     by Little's law
//	capacity  pods that hold fewer sessions, or more   by how full the pool is when it blocks
//	margin    anything else that overspends the budget by the blocking itself
type Feedback struct {
	settings *Settings
	begun    bool
	last     Reading // after the sieve

	sieve    sieve
	boots    boots
	lengths  lengths
	capacity capacity
	margin   margin
	findings findings

	// Means for one decision, over a few times Settings.window.
	arrivals, blocked float64

	// What rounding has left over.
	arrivalsLeft, blockedLeft float64
}

// NewFeedback returns the feedback of one pool.
func NewFeedback(s *Settings) *Feedback { return &Feedback{settings: s} }

// Around returns a controller that is corrected by the feedback.
func (f *Feedback) Around(controller Controller) Controller {
	var asked int
	return func(r Reading) int {
		f.findings.denied = r.Replicas() < asked
		asked = f.Replicas(controller(f.Correct(r)))
		return asked
	}
}

// WithFeedback is the Family of another's controllers, each inside a Feedback.
type WithFeedback struct{ Family }

// Controller implements Family.
func (w WithFeedback) Controller(s *Settings, dial float64) Controller {
	return NewFeedback(s).Around(w.Family.Controller(s, dial))
}

// Correct takes each decision's reading, and returns the one to show a controller.
func (f *Feedback) Correct(r Reading) Reading {
	s := f.settings
	if !f.begun {
		f.last = s.standIn(r)
	}
	r = f.sieve.pass(s, r, f.last, f.lengths.ratio())
	if !f.begun {
		f.begun = true
		f.last = r
		f.arrivals = float64(r.Arrivals)
		f.lengths = startLengths(s, r)
	}
	weight := s.share(meanWindows * s.window())
	f.arrivals = detmath.Lerp(f.arrivals, float64(r.Arrivals), weight)
	f.blocked = detmath.Lerp(f.blocked, float64(r.Blocked), weight)

	f.boots.add(s, r, f.last)
	atLimit := r.Serving+f.boots.overdue >= s.MaxPods
	if f.sieve.doubted == 0 { // a figure that was replaced or limited says nothing of the pool
		f.lengths.add(s, r, f.last)
		length := f.lengths.ratio()
		f.capacity.add(s, r, f.last, length, f.arrivals, f.blocked)
		f.margin.add(s, r, f.arrivals, length*f.capacity.ratio(), atLimit)
	}
	f.last = r
	f.review(atLimit)

	shown := Reading{Serving: r.Serving, Booting: r.Booting - f.boots.overdue, Sessions: r.Sessions, Time: r.Time}
	if factor := f.sessionFactor(); factor != 1 {
		shown.Sessions = min(int(math.Floor(float64(factor*float64(r.Sessions))+0.5)), r.Serving*s.Slots)
	}
	blocked := float64(r.Blocked)
	if atLimit && f.boots.overdue > 0 { // the controller cannot see that it is at the limit, and would run up a debt
		blocked = min(blocked, s.MaxBlocking*float64(r.Arrivals))
	}
	factor := f.Factor()
	shown.Inflation = factor - 1
	shown.Arrivals = Whole(&f.arrivalsLeft, float64(factor*float64(r.Arrivals)))
	shown.Blocked = Whole(&f.blockedLeft, float64(factor*blocked))
	return shown
}

// Replicas returns those to ask for, so that the pods that a controller wants will serve.
func (f *Feedback) Replicas(wanted int) int { return f.settings.clamp(wanted + f.boots.overdue) }

// Factor is how many requests a controller is shown for each real one.
func (f *Feedback) Factor() float64 { return f.lengths.ratio() * f.sessionFactor() }

func (f *Feedback) sessionFactor() float64 { return f.capacity.ratio() * (1 + f.margin.share) }

// Slots is the sessions that a pod holds: those of the settings, unless it has been seen to hold more.
func (f *Feedback) Slots() float64 { return float64(f.settings.Slots) / (1 - f.capacity.roominess) }

// Suspect reports whether the last reading was taken for a bad sample.
func (f *Feedback) Suspect() bool { return f.sieve.suspect }

// tiny keeps a quotient finite.
const tiny = 1e-9

// meanWindows is the length of the feedback's means, in windows.
const meanWindows = 2

// span is the time that one measurement covers, in seconds.
func (s *Settings) span() float64 { return max(s.DecideEvery, s.Scrape).Seconds() }

// lag is how much older than a decision the requests that it is shown may be, in seconds.
func (s *Settings) lag() float64 {
	return float64(2*(s.span()-s.DecideEvery.Seconds())) + s.MetricDelay.Seconds()
}

// window is the seconds over which the feedback corrects an error.
func (s *Settings) window() float64 { return max(30, 4*s.span(), s.Session.Seconds()) }

// share is the weight of one decision in a mean over so many seconds.
func (s *Settings) share(seconds float64) float64 { return s.DecideEvery.Seconds() / seconds }

// fold is the share of more slots that divides blocking by about e, in a pool that
// is near its budget. By Erlang-B that is one over its idle slots.
func (s *Settings) fold(load float64) float64 {
	if s.Blind() { // each pod is a pool of its own
		load = min(load, float64(s.Slots))
	}
	return 1/(float64(idleDeviations*math.Sqrt(load))+idleSlots) + s.MaxBlocking
}

// A pool near a budget of 1% has about idleDeviations·√load + idleSlots idle, until it is large.
const idleDeviations, idleSlots = 2, 3
