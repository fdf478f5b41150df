package outside_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

func TestNoProgramIsLeftBehind(t *testing.T) {
	for name, c := range map[string]struct {
		flags, says string
		signal      os.Signal
	}{
		"finished":    {flags: "--envs 2 --steps 128", says: "done"}, // which has no copy 3 to hang
		"timed out":   {flags: "--simulator-timeout 3s", says: "did not answer in 3s"},
		"interrupted": {signal: os.Interrupt, says: " --simulator ./parent\n"},
		"killed":      {signal: syscall.SIGKILL},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sh := commandtest.New(t)
			simulator(sh, "later hang")
			// The simulator is a grandchild, and has a sibling that heeds neither its input nor polite signals.
			learner := sh.Start(short + script(sh, "parent", "trap '' TERM HUP; sleep 600 & echo $! $$ >>started; ./sim-later-hang; wait") + "--workers 1 " + c.flags)
			if c.signal != nil {
				sh.Await("a hang", func() bool { _, err := os.Stat(sh.Path("hanging")); return err == nil })
				_ = learner.Process.Signal(c.signal)
			}
			_ = learner.Wait()
			if !strings.Contains(learner.Log(), c.says) {
				t.Errorf("the learner said:\n%s", learner.Log())
			}
			ids := strings.Fields(sh.Read("started"))
			if len(ids) < 6 { // three for the learner's check, and three for its actor
				t.Errorf("the processes were %v", ids)
			}
			for _, id := range ids {
				sh.AwaitEnd(id)
			}
		})
	}
}
