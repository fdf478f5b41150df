package outside

import "github.com/troupe/troupe/internal/tasks/format1"

// Format1Job implements format1.Recaller.
func (t *trainer) Format1Job(run *format1.Run) *format1.Job {
	d := t.spec.Simulator
	return run.Outside(format1.Description{
		Name:         d.Name,
		Observations: d.Observations,
		Actions:      d.Actions,
		Masked:       d.Masked,
		Continuous:   d.Continuous,
		Hints:        d.Hints,
		Described:    d.Described,
		Low:          d.Low,
		High:         d.High,
	})
}
