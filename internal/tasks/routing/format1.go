package routing

import "github.com/troupe/troupe/internal/tasks/format1"

// Format1Job implements format1.Recaller.
func (t *trainer) Format1Job(run *format1.Run) *format1.Job {
	r := t.survey.Range
	return run.Routing(format1.Range{LeastLoad: r.LeastLoad, MostLoad: r.MostLoad, LeastQueue: r.LeastQueue, MostQueue: r.MostQueue})
}
