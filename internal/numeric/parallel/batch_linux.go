package parallel

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// PreferThroughput asks the kernel to let a running thread finish its time slice
// before one that wakes, in this process and in those that it starts. Otherwise
// every message evicts a thread in the middle of a minibatch. It is only a wish,
// so failures do not matter.
func PreferThroughput() {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if attr, err := unix.SchedGetAttr(id, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
			attr.Policy = unix.SCHED_BATCH
			_ = unix.SchedSetAttr(id, attr, 0)
		}
	}
}
