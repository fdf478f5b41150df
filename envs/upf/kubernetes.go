package upf

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Kubernetes is the real Horizontal Pod Autoscaler, with its scaling rules set. Its
// metric is the share of slots in use, averaged since its last look, as CPU is.
type Kubernetes struct {
	Tolerance   float64       `json:"tolerance"`
	Window      time.Duration `json:"window_ns"` // it scales down only to the highest recommendation in this time
	MinReplicas int           `json:"min_replicas"`
}

const syncPeriod = 15 * time.Second

// Controller implements Family.
func (k Kubernetes) Controller(s *Settings, dial float64) Controller {
	target := HPA{Tolerance: k.Tolerance}.target(dial)
	every := s.decisions(syncPeriod)
	kept := max(int(k.Window/(time.Duration(every)*s.DecideEvery)), 1)
	var recommendations []int
	var usage float64
	var readings int
	return func(r Reading) int {
		inUse := float64(r.Sessions)
		if s.Session < max(s.DecideEvery, s.Scrape) { // sessions come and go between two measurements, which the admitted requests show
			inUse = s.load(Reading{Arrivals: r.admitted()})
		}
		usage += min(inUse/float64(max(r.Serving, 1)*s.Slots), 1)
		current := r.Replicas()
		readings++
		if readings < every {
			return s.clamp(max(current, k.MinReplicas))
		}
		recommendations = append(recommendations[max(0, len(recommendations)+1-kept):], k.recommend(r, usage/float64(readings)/target))
		usage = 0
		readings = 0
		desired := recommendations[len(recommendations)-1]
		if desired < current {
			desired = min(current, slices.Max(recommendations))
		}
		return s.clamp(max(min(desired, max(2*current, current+4)), k.MinReplicas))
	}
}

// recommend takes the ratio of the serving pods' usage to the target.
func (k Kubernetes) recommend(r Reading, ratio float64) int {
	needed := float64(ratio * float64(r.Serving))
	if ratio > 1 { // pods that are not ready count as idle, which may not turn a rise into a fall
		ratio = max(needed/float64(r.Replicas()), 1)
	}
	if math.Abs(ratio-1) <= k.Tolerance {
		return r.Replicas()
	}
	return int(math.Ceil(needed))
}

// Describe implements Family.
func (k Kubernetes) Describe(s *Settings, dial float64) string {
	return fmt.Sprintf("target %.3f, tolerance %g, window %v, at least %d", HPA{Tolerance: k.Tolerance}.target(dial), k.Tolerance, k.Window, s.clamp(k.MinReplicas))
}
