//go:build unix

package rival

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// shell puts the command in a group of its own, so that all it starts can be ended.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.SysProcAttr = attributes()
	return cmd
}

func killAll(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGKILL) }

// killOrphans ends what is left of the group of a process that has ended.
func killOrphans(p *os.Process) { _ = killAll(p) }
