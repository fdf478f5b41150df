package command

import (
	"context"
	"errors"

	"github.com/troupe/troupe/internal/task"
)

// export is the command "policy export".
type export struct {
	tasks []task.Task
}

func (*export) Act(context.Context, task.Streams) error { return errors.ErrUnsupported }
