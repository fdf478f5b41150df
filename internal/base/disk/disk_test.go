package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
	"time"
)

func TestOnlyAPassingErrorIsWaitedForAndNotForEver(t *testing.T) {
	held := errors.New("held")
	for name, c := range map[string]struct {
		fault, want error
		failures    int
		waited      time.Duration
	}{
		"no fault":      {},
		"held a moment": {fault: held, failures: 3, waited: 7 * time.Millisecond},
		"held for good": {fault: held, failures: 1000, want: held, waited: 8191 * time.Millisecond},
		"another fault": {fault: fs.ErrNotExist, failures: 1, want: fs.ErrNotExist},
	} {
		var waited time.Duration
		do := func() error {
			c.failures--
			if c.failures < 0 {
				return nil
			}
			return fmt.Errorf("rename: %w", c.fault)
		}
		err := retry(do, []error{held}, func(pause time.Duration) { waited += pause })
		if !errors.Is(err, c.want) || waited != c.waited {
			t.Errorf("%s: got %v after %v", name, err, waited)
		}
	}
}
