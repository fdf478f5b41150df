package migration

import "github.com/troupe/troupe/internal/tasks/format1"

// Format1Job implements format1.Recaller.
func (t *trainer) Format1Job(run *format1.Run) *format1.Job {
	traffic := t.traffic.Before(t.test)
	var chains []format1.Chain
	for c, chain := range t.model.Chains {
		chains = append(chains, format1.Chain{ID: chain.ID, Slice: chain.Slice, Mbps: traffic.Column(c)})
	}
	return run.Migration(chains, t.grid.Step)
}
