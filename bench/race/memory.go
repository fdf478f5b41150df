package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// runWatchingMemory runs a command, and returns its peak resident memory and that
// of its largest child. They come from /proc, and so are 0 except on Linux.
func runWatchingMemory(cmd *exec.Cmd) (ownMiB, childMiB float64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, 0, err
	}
	id := fmt.Sprint(cmd.Process.Pid)
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for ticker := time.Tick(200 * time.Millisecond); ; {
		select {
		case err := <-done:
			return ownMiB, childMiB, err
		case <-ticker:
		}
		ownMiB = max(ownMiB, peakMiB(id))
		lists, _ := filepath.Glob("/proc/" + id + "/task/*/children")
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			for child := range strings.FieldsSeq(string(children)) {
				childMiB = max(childMiB, peakMiB(child))
			}
		}
	}
}

func peakMiB(id string) float64 {
	status, _ := os.ReadFile("/proc/" + id + "/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kiB float64
	_, _ = fmt.Sscan(rest, &kiB)
	return kiB / 1024
}
