package command

import (
	"context"
	"errors"

	"github.com/troupe/troupe/internal/task"
)

// reporting is the command "policy report".
type reporting struct {
	tasks []task.Task
}

func (*reporting) Act(context.Context, task.Streams) error { return errors.ErrUnsupported }
