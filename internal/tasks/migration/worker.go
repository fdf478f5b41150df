package migration

import (
	"fmt"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/protocol"
)

const lessonKind = "migration-lesson"

// lessonSpec is the task.Spec of a job that tunes a search or learns its worth.
type lessonSpec struct{ Lesson *migration.Lesson }

// Worker implements task.Spec.
func (s *lessonSpec) Worker() (actor.Worker, error) {
	if err := s.Lesson.Check(); err != nil {
		return nil, err
	}
	return &rollouts{lesson: s.Lesson}, nil
}

// rollouts plays a trial for each ticket. A shard's snapshot is the place where its last trial ended.
type rollouts struct {
	lesson *migration.Lesson
	params actor.Decoded[[]float64]
}

func (r *rollouts) Known() (*protocol.Ticket, *protocol.Params) {
	return &protocol.Ticket{}, &protocol.Params{Data: codec.Marshal(r.lesson.Evolution.Start)}
}

func (r *rollouts) admit(dials *[]float64) error {
	if want := len(r.lesson.Evolution.Start); len(*dials) != want {
		return fmt.Errorf("the parameters have %d dials, not %d", len(*dials), want)
	}
	return nil
}

func (r *rollouts) Do(ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	dials, err := r.params.Get(params, r.admit)
	if err != nil {
		return nil, err
	}
	var place migration.Place
	if len(ticket.Snapshot) > 0 {
		if err := codec.Unmarshal(ticket.Snapshot, &place); err != nil {
			return nil, err
		}
	}
	trial := r.lesson.Try(*dials, &place, ticket.Round, ticket.Shard)
	return &protocol.Result{Data: codec.Marshal(trial), Snapshot: codec.Marshal(&place)}, nil
}
