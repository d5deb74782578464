package controlplane

import "syscall"

// childAttributes ties a child's life to ours, so that not even SIGKILL leaves it behind. Its own
// process group keeps Ctrl-C from reaching it before we stop things in order.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
