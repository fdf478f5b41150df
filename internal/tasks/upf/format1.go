package upf

import "github.com/troupe/troupe/internal/tasks/format1"

// Format1Job implements format1.Recaller.
func (t *trainer) Format1Job(run *format1.Run) *format1.Job {
	if t.Trace.File.Path != "" {
		table, err := t.Trace.table()
		if err != nil || !format1.ReadAsThen(table, t.Trace.File.Text) {
			return nil
		}
	}
	return run.UPF(t.training.RowSeconds, t.training.Rates)
}
