//go:build unix

package subprocess

import (
	"errors"
	"os/exec"
	"syscall"
	"time"
)

// Shell returns the command that gives a line to the shell.
func Shell(line string) *exec.Cmd { return exec.Command("/bin/sh", "-c", line) }

// startGroup starts a command in a process group whose leader only waits for a pipe
// from this process to close, and then kills the group. So even SIGKILL here
// leaves nothing, and a frozen grandchild goes too.
func startGroup(cmd *exec.Cmd) (killAll func(), err error) {
	leader := Shell(`trap '' HUP INT TERM; read -r line; kill -s KILL 0`)
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil { // which leader holds until Wait
		return nil, err
	}
	if err := leader.Start(); err != nil {
		return nil, err
	}
	killAll = func() {
		_ = syscall.Kill(-leader.Process.Pid, syscall.SIGKILL) // the number is ours until Wait
		_ = leader.Wait()
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	if err := cmd.Start(); err != nil {
		killAll()
		return nil, err
	}
	return killAll, nil
}

// awaitEnd returns once a process that started this one has ended. One that has not been
// waited for still takes signals, but its children have a new parent by then.
func awaitEnd(id int) {
	const pause = 200 * time.Millisecond
	parent := syscall.Getppid()
	for syscall.Getppid() == parent && !errors.Is(syscall.Kill(id, 0), syscall.ESRCH) {
		time.Sleep(pause)
	}
}
