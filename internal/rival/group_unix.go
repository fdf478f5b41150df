//go:build unix

package rival

import (
	"io"
	"os/exec"
	"syscall"
)

// A group is a program and all that it starts, which end together. Its leader is
// a shell that waits for a pipe from this process to close, and then ends the rest.
// So they end with this process too, even if that is killed.
type group struct {
	leader   *exec.Cmd
	lifeline io.Closer
}

// newGroup also sees to it that the setup file does not outlive the group.
func newGroup(setup string) (g *group, err error) {
	g = &group{leader: exec.Command("/bin/sh", "-c", `read _; rm -f "$0"; kill -s KILL 0`, setup)}
	g.leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if g.lifeline, err = g.leader.StdinPipe(); err != nil {
		return nil, err
	}
	return g, g.leader.Start()
}

func shell(command string) *exec.Cmd { return exec.Command("/bin/sh", "-c", command) }

func (g *group) start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	return cmd.Start()
}

// end may be called once. The group's id is not free for reuse until the leader has been waited for.
func (g *group) end() {
	_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL)
	_ = g.lifeline.Close()
	_ = g.leader.Wait()
}
