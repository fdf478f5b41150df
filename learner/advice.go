package learner

import (
	"fmt"
	"math"
	"time"

	"github.com/troupe/troupe/learner/internal/schedule"
)

// Status is how the current job is going.
type Status struct {
	schedule.Counts
	Stale     int // results that were used up without being learnt from
	Malformed int // reports that could not be read
	Actors    int

	Round, Rounds     int
	Waiting, Learning time.Duration // what the learner has spent on each, since the first round came
	Useful            int           // the most actors that would make the job faster, or 0 if not known

	firstTicket time.Duration
	work        time.Duration // what one round's tickets usually take, together
}

// pace compares what the actors take for a round with what the learner does.
type pace struct {
	Plan
	rounds            int // that have been timed
	waiting, learning time.Duration
}

// wanted is how many actors would keep the learner busy, however many shards that took.
func (p pace) wanted(work time.Duration) int {
	if p.Federation != nil || p.learning == 0 {
		return 0
	}
	ratio := float64(p.rounds) * work.Seconds() / p.learning.Seconds()
	if p.Async { // a round is one ticket
		ratio /= float64(p.Shards)
	} else if p.Lag == 0 { // the two take turns, so more actors help until the wait is a tenth of an update
		ratio *= 10
	}
	return max(1, int(math.Ceil(min(ratio, 1e9))))
}

// advice says what limits the job's speed, and whether more actors would help. The flag, if there is one, makes more shards.
func (p pace) advice(s Status, flag string) string {
	const learnerBound = "more actors would not make training faster: the learner's own updates take most of the time"
	useful := min(p.wanted(s.work), p.Shards)
	switch {
	case useful == 0:
		return ""
	case p.learning >= p.waiting && useful < s.Actors:
		return fmt.Sprintf("%s, and %d of the %d actors would keep it busy", learnerBound, useful, s.Actors)
	case p.learning >= p.waiting:
		return learnerBound
	case s.Actors < useful:
		return fmt.Sprintf("more actors would make training faster, if each has a core of its own: it can use %d, and has %d", useful, s.Actors)
	case s.Actors >= p.Shards && flag != "":
		return fmt.Sprintf("more actors would not make training faster: a round has only %d tickets. A new run with a larger %s could use more", p.Shards, flag)
	}
	return ""
}
