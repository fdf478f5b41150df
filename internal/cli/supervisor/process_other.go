//go:build !linux && !windows

package supervisor

import "syscall"

func attributes() *syscall.SysProcAttr { return nil }
