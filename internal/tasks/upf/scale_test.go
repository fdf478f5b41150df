package upf

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/tasks/task"
)

func TestScaleBlamesNoReadingForAnAnswerThatItCannotWrite(t *testing.T) {
	command := scale{Run: withStored(t).Path("run")}
	_, closed := io.Pipe()
	closed.Close()
	for _, lines := range []int{1, 1000} { // the second is read in parts, which end within a line
		err := command.Act(t.Context(), task.Streams{In: strings.NewReader(strings.Repeat(reading, lines)), Out: closed})
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%d lines: %v", lines, err)
		}
	}
}
