package rival

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// shell hands the command over as it is, since cmd does not read Go's quoting.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /D /S /C "` + command + `"`}
	return cmd
}

func killAll(p *os.Process) error {
	if exec.Command("taskkill", "/F", "/T", "/PID", strconv.Itoa(p.Pid)).Run() != nil {
		return p.Kill()
	}
	return nil
}

// killOrphans has no way of finding them here.
func killOrphans(*os.Process) {}
