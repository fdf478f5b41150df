package command

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/learner"
)

func actorMetrics(w *actor.Watch) func(promauto.Factory) {
	return func(f promauto.Factory) {
		f.NewCounterFunc(prometheus.CounterOpts{Name: "troupe_actor_tickets_total", Help: "Tickets done."},
			func() float64 { return float64(w.Done.Load()) })
		f.NewCounterFunc(prometheus.CounterOpts{Name: "troupe_actor_failures_total", Help: "Tickets that ended in an error."},
			func() float64 { return float64(w.Failed.Load()) })
	}
}

// learnerMetrics are those of the current job, so the counters start again with each.
func learnerMetrics(started *atomic.Pointer[learner.Learner]) func(promauto.Factory) {
	status := func() (s learner.Status) {
		if l := started.Load(); l != nil {
			s = l.Status()
		}
		return s
	}
	return func(f promauto.Factory) {
		gauge := func(name, help string, read func() int) {
			f.NewGaugeFunc(prometheus.GaugeOpts{Name: "troupe_" + name, Help: help}, func() float64 { return float64(read()) })
		}
		counter := func(name, help string, read func() float64) {
			f.NewCounterFunc(prometheus.CounterOpts{Name: "troupe_" + name + "_total", Help: help}, read)
		}
		gauge("rounds_done", "Rounds that have been learnt from.", func() int { return status().Round })
		gauge("rounds_planned", "Rounds in the job.", func() int { return status().Rounds })
		gauge("actors", "Actors or sites that are present.", func() int { return status().Actors })
		gauge("actors_useful", "The most actors that would make the job faster, or 0 if not known.", func() int { return status().Useful })
		gauge("tickets_outstanding", "Tickets in hand or lost.", func() int { return status().Outstanding })
		counter("tickets_issued", "Copies of tickets sent.", func() float64 { return float64(status().Issued) })
		counter("results_used", "First valid results of their tickets.", func() float64 { return float64(status().Used) })
		counter("results_duplicate", "Later results of their tickets.", func() float64 { return float64(status().Duplicate) })
		counter("results_refused", "Failures, and results that are malformed, not finite, wrongly shaped or from other parameters.", func() float64 { return float64(status().Refused) })
		counter("results_stale", "Used results that came too late to learn from.", func() float64 { return float64(status().Stale) })
		counter("reports_malformed", "Messages that could not be read.", func() float64 { return float64(status().Malformed) })
		counter("waiting_seconds", "Time that the learner has waited for actors.", func() float64 { return status().Waiting.Seconds() })
		counter("learning_seconds", "Time that it has spent on updates and checkpoints.", func() float64 { return status().Learning.Seconds() })
	}
}
