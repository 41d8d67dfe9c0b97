//go:build !linux

package sandbox

import "syscall"

// childAttributes leave the child in its parent's process group: only Linux can
// kill it when the parent dies, so here Ctrl-C must reach it.
func childAttributes() *syscall.SysProcAttr { return nil }
