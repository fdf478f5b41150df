//go:build unix

package disk

import "syscall"

var (
	inUse []error // an open file is no obstacle
	full  = []error{syscall.ENOSPC, syscall.EDQUOT}
)

// Restrict keeps a folder, and what is in it, from other users on a system that ignores files' modes. This one does not.
func Restrict(string) error { return nil }
