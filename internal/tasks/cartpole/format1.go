package cartpole

import "github.com/troupe/troupe/internal/tasks/format1"

// Format1Job implements format1.Recaller.
func (*trainer) Format1Job(run *format1.Run) *format1.Job { return run.Cartpole() }
