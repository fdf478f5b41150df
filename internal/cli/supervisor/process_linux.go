package supervisor

import "syscall"

// attributes keep Ctrl-C for the parent, and end even a frozen child with it.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
