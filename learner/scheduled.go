package learner

import (
	"time"

	"github.com/troupe/troupe/learner/internal/schedule"
	"github.com/troupe/troupe/protocol"
)

// scheduled is what the dispatchers share whose tickets any actor can do.
type scheduled struct {
	*gate
	scheduler *schedule.Scheduler
	inputs    map[string][]int // by actor: those that it last said it holds
}

func newScheduled(g *gate) scheduled {
	return scheduled{gate: g, scheduler: schedule.New(), inputs: map[string][]int{}}
}

// A ticketOwner is the dispatcher that embeds a scheduled, and knows what its tickets are for.
type ticketOwner interface {
	settle(now time.Duration, actor string, key schedule.Key, answer protocol.Answer)
	forget(actor string)
	assign(now time.Duration)
}

// takeReport acts on a report that the gate has admitted.
func (s *scheduled) takeReport(now time.Duration, actor string, report *protocol.Report, owner ticketOwner) {
	s.scheduler.Heard(now, actor, report.Serial, report.Busy || report.Transferring)
	s.inputs[actor] = report.Inputs
	for _, answer := range report.Answers {
		if key, ok := s.scheduler.Awaited(actor, answer.Serial); ok {
			owner.settle(now, actor, key, answer)
		}
	}
	if report.Leaving {
		s.scheduler.Forget(actor)
		owner.forget(actor)
	}
	owner.assign(now)
}

// forget drops what is known of an actor that the scheduler has let go.
func (s *scheduled) forget(actor string) {
	delete(s.inputs, actor)
	s.log.Info("an actor has gone", "actor", actor, "left", s.scheduler.Actors())
}
