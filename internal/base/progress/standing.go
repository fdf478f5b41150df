package progress

import "time"

// A Standing is how far a stage has come.
type Standing struct {
	Name        string
	Done, Total int           // Total is 0 if it is not known
	At          time.Time     // of the last step
	Left        time.Duration // from then, or 0 if it is not known
	Longest     time.Duration // that a step has taken

}

// Standing returns that of the stage that last moved, or nil if it has ended. It may be called from any goroutine.
func (d *Display) Standing() *Standing { return d.standing.Load() }

func (s *Stage) publish(done int, now time.Time) {
	standing := &Standing{Name: s.name, Done: done, Total: s.total, At: now}
	if s.last != nil {
		standing.Longest = max(s.last.Longest, now.Sub(s.last.At))
		standing.Left = s.left(done, now)
	}
	s.last = standing
	s.display.standing.Store(standing)
}

// left is how long the rest will take at the pace so far.
func (s *Stage) left(done int, now time.Time) time.Duration {
	if done <= s.first || done >= s.total {
		return 0
	}
	return now.Sub(s.start) / time.Duration(done-s.first) * time.Duration(s.total-done)
}

func (s *Stage) withdraw() { s.display.standing.CompareAndSwap(s.last, nil) }
