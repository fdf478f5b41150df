package rival

import (
	"errors"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a program and all that it starts, which end together. It is a job
// object, which Windows also ends with this process.
type group struct{ job windows.Handle }

func newGroup(string) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	return &group{job}, nil
}

// shell hands the command over as it is, since cmd does not read Go's quoting.
func shell(command string) *exec.Cmd {
	cmd := exec.Command("cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /D /S /C "` + command + `"`}
	return cmd
}

func (g *group) start(cmd *exec.Cmd) (err error) {
	if err := cmd.Start(); err != nil {
		return err
	}
	handleErr := cmd.Process.WithHandle(func(process uintptr) { err = windows.AssignProcessToJobObject(g.job, windows.Handle(process)) })
	if err = errors.Join(err, handleErr); err != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait()
	}
	return err
}

// end may be called once.
func (g *group) end() { _ = windows.CloseHandle(g.job) }
