package upf

import (
	"fmt"
	"math"

	"github.com/troupe/troupe/internal/numeric/detmath"
)

// A Topic is something that a Feedback may find, and that people want to be told.
type Topic int

// The topics, and their number.
const (
	SessionLength Topic = iota
	PodCapacity
	PodsNotReady
	AtLimit // the most pods cannot hold the budget
	Topics
)

// findings change no decision. A topic stands once its size is large, and until that is small.
type findings struct {
	sizes  [Topics]float64 // 1 is large
	stands [Topics]bool
	denied bool // the pool has fewer replicas than it was asked for, as under a quota
}

const (
	largeCorrection = 0.1 // of the replicas
	smallSize       = 0.3
	findingWindows  = 8 // so that an estimate has settled when it is told
)

func (f *Feedback) review(atLimit bool) {
	s := f.settings
	sizes := &f.findings.sizes
	corrections := [...]float64{
		SessionLength: math.Abs(f.lengths.ratio() - 1),
		PodCapacity:   math.Abs(f.capacity.ratio() - 1),
		PodsNotReady:  float64(f.boots.overdue) / float64(max(f.last.Replicas(), 1)),
	}
	for topic, correction := range corrections {
		sizes[topic] = detmath.Lerp(sizes[topic], min(correction/largeCorrection, 2), s.share(findingWindows*s.window()))
	}

	// At the limit, it is large to block beyond the budget what that allows in a few windows.
	weight := s.share(meanWindows * s.window())
	overrun := -weight
	if atLimit || f.findings.denied {
		beyond := float64(f.last.Blocked) - float64(s.MaxBlocking*float64(f.last.Arrivals))
		overrun = beyond / (s.MaxBlocking*f.arrivals/weight + marginLeast)
	}
	sizes[AtLimit] = min(max(sizes[AtLimit]+overrun, 0), 1)

	for topic, size := range sizes {
		f.findings.stands[topic] = size >= 1 || f.findings.stands[topic] && size > smallSize
	}
}

// Stands reports whether there is something to tell of a topic.
func (f *Feedback) Stands(topic Topic) bool { return f.findings.stands[topic] }

// Describe words what is now known of a topic.
func (f *Feedback) Describe(topic Topic) string {
	s := f.settings
	switch topic {
	case SessionLength:
		return fmt.Sprintf("sessions last about %.3gs, and not the %v of training", f.lengths.ratio()*s.Session.Seconds(), s.Session)
	case PodCapacity:
		return fmt.Sprintf("the pool acts as if a pod held about %.3g sessions, and not the %d of training", float64(s.Slots)/f.capacity.ratio(), s.Slots)
	case PodsNotReady:
		return fmt.Sprintf("%d of the %d replicas are not ready, though a boot should take %v", f.boots.overdue, f.last.Replicas(), s.Boot)
	default:
		return fmt.Sprintf("at the limit of %d replicas, of which %d are ready, %.3g%% of the requests are blocked, and the budget is %.3g%%",
			f.last.Replicas(), f.last.Serving, 100*f.blocked/max(f.arrivals, tiny), 100*s.MaxBlocking)
	}
}
