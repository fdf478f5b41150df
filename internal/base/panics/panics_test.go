package panics

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func here() int {
	_, _, line, _ := runtime.Caller(1)
	return line
}

func TestAPanicNamesOurLineAndNotTheLibrarys(t *testing.T) {
	var nothing *int
	for line, work := range map[int]func(){
		here(): func() { *nothing = 1 },
		here(): func() { panic("its own words") },
		here(): func() { _ = strings.Repeat("x", -here()) },
	} {
		err := func() (err error) {
			defer Recover(&err)
			work()
			return nil
		}()
		if got := fmt.Sprint(err); !strings.Contains(got, ", in panics.TestAPanic") || !strings.HasSuffix(got, fmt.Sprintf("(panics_test.go:%d)", line)) {
			t.Errorf("line %d: %s", line, got)
		}
	}
}
