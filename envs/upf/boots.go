package upf

// boots counts the pods that should be ready and are not, so that others are
// started in their place. Readings do not name pods, so it times one batch of
// booting pods at a time. Those that are started meanwhile make the next batch.
//
// Where no pod at all becomes ready, as in a full cluster, asking for more does
// not help. So each batch gets twice the time of the last, until one does.
type boots struct {
	overdue int
	queued  int // pods that wait to be timed; the rest of the booting ones are the batch
	waited  int // decisions, by the batch
	extra   int // decisions that the batch gets beyond bootTime
}

// maxBootTimes limits the extra time.
const maxBootTimes = 64

// bootTime is the decisions within which a sound pod becomes ready.
func (s *Settings) bootTime() int { return s.decisions(s.Boot) + 1 }

func (b *boots) add(s *Settings, r, last Reading) {
	// A stop cancels the newest pod, so it counts as −1. A pod that fails is started again.
	started := max(r.Replicas()-last.Replicas(), r.Booting-last.Booting)
	b.overdue = min(b.overdue, r.Booting)
	b.queued = min(max(b.queued+started, 0), r.Booting-b.overdue)
	if r.Serving > last.Serving || r.Booting == 0 {
		b.extra = 0
	}
	b.waited++
	batch := r.Booting - b.overdue - b.queued
	allowed := s.bootTime() + b.extra
	if batch > 0 && b.waited < allowed {
		return
	}
	if batch > 0 {
		b.overdue += batch
		b.extra = min(b.extra+allowed, maxBootTimes*s.bootTime())
	}
	b.queued = 0
	b.waited = 0
}
