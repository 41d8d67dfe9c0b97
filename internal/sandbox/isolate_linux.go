package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// runIsolated leaves the calling thread in the new network. What it starts ends when that thread does.
func runIsolated(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	first, err := startInit()
	if err != nil {
		return fmt.Errorf("make the namespaces for real pods, which the kernel or a container around this program may forbid: %w", err)
	}
	defer first.Kill() //nolint:errcheck // Cluster.Stop has usually killed it.
	if err := enterNetworkOf(first.Pid); err != nil {
		return fmt.Errorf("enter the network of the pods: %w", err)
	}
	cmd := exec.CommandContext(ctx, self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), fmt.Sprintf("%s=%d", initVariable, first.Pid))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// SIGTERM lets the program remove its files.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd.Run()
}

// startInit starts the first process of new namespaces. It reaps their orphans, and when it ends, Linux kills all the others.
func startInit() (*os.Process, error) {
	ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: firstID, Size: 65536}}
	cmd := exec.Command("/bin/sh", "-c", "sleep infinity & wait")
	cmd.Dir, cmd.Env = "/", []string{"PATH=" + systemPath}
	cmd.SysProcAttr = childAttributes()
	cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID |
		unix.CLONE_NEWUTS | unix.CLONE_NEWIPC
	cmd.SysProcAttr.UidMappings, cmd.SysProcAttr.GidMappings = ids, ids
	cmd.SysProcAttr.GidMappingsEnableSetgroups = true
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: 0, Gid: 0}
	err := cmd.Start()
	return cmd.Process, err
}

func enterNetworkOf(pid int) error {
	network, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
	if err != nil {
		return err
	}
	defer network.Close()
	return unix.Setns(int(network.Fd()), unix.CLONE_NEWNET)
}
