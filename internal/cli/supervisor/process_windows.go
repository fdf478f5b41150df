package supervisor

import "syscall"

// attributes keep Ctrl-C for the parent: a new group of processes does not get it.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
