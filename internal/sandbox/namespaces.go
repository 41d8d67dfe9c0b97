package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// NodeIP is the address of the one Node. There a real Pod reaches a server that the isolated program runs.
const NodeIP = "10.244.0.1"

const (
	systemPath  = "/usr/sbin:/usr/bin:/sbin:/bin"
	serviceIPs  = "10.96.0.0/16"
	apiServerIP = "10.96.0.1" // The Service "kubernetes" gets the first of serviceIPs.
)

// namespaces are those that Isolate made. All of the node's programs start through them.
type namespaces struct {
	init      *os.Process
	processes []*process
}

// findNamespaces takes no process on trust, since a kubelet that ran as the machine's root would change the machine.
func findNamespaces(pid int) (*namespaces, error) {
	// A file that cannot be read is empty, and so does not match.
	ids, _ := os.ReadFile(fmt.Sprintf("/proc/%d/uid_map", pid))
	theirs, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/net", pid))
	ours, _ := os.Readlink("/proc/self/ns/net")
	unprivileged := slices.Equal(strings.Fields(string(ids)), []string{"0", strconv.Itoa(firstID), "65536"})
	if !unprivileged || theirs != ours {
		return nil, errors.New("real pods run only in the namespaces that sandbox.Isolate makes, and only once")
	}
	process, err := os.FindProcess(pid)
	return &namespaces{init: process}, err
}

// end kills every process of the namespaces, those of the Pods too.
func (n *namespaces) end() {
	_ = n.init.Kill() // It may have ended already.
	for _, p := range n.processes {
		<-p.exited
	}
}

// command returns a program that runs in all of the namespaces, as their root.
func (n *namespaces) command(ctx context.Context, program ...string) *exec.Cmd {
	return n.nsenter(ctx, []string{"--user", "--net", "--mount", "--pid", "--uts", "--ipc"}, program)
}

func (n *namespaces) nsenter(ctx context.Context, which, program []string) *exec.Cmd {
	target := []string{"--target", strconv.Itoa(n.init.Pid), "--"}
	cmd := exec.CommandContext(ctx, "nsenter", slices.Concat(which, target, program)...)
	cmd.Env = []string{"HOME=/run", "PATH=/run/kube:/run/pods/bin:" + systemPath}
	return cmd
}

// prepare gives the namespaces their own files and their network. mounts has the machine's folder for each name under /run.
func (n *namespaces) prepare(ctx context.Context, mounts map[string]string) error {
	if err := runQuietly(n.command(ctx, "mount", "-t", "tmpfs", "none", "/run")); err != nil {
		return err
	}
	for name, folder := range mounts {
		if err := runQuietly(n.command(ctx, "mkdir", "/run/"+name)); err != nil {
			return err
		}
		// Only the machine's root can reach a folder in its home, so this enters the mount namespace alone.
		bind := n.nsenter(ctx, []string{"--mount"}, []string{"mount", "--no-mtab", "--bind", "--read-only", folder, "/run/" + name})
		if err := runQuietly(bind); err != nil {
			return err
		}
	}
	return runQuietly(n.command(ctx, "sh", "-ec", prepareScript))
}

// The bridge has a fixed MAC address. Otherwise it would take that of one of its Pods, and change it when that Pod ends.
const prepareScript = `
mount -t proc none /proc
mount -t tmpfs none /var/lib
mount -t tmpfs none /var/log
mount --make-rshared /
busybox ip link set lo up
busybox ip link add pods type bridge
busybox ip link set pods address 02:00:00:00:00:01
busybox ip address add ` + NodeIP + `/16 dev pods
busybox ip link set pods up
busybox ip route add ` + serviceIPs + ` dev pods
`

// runQuietly shows a program's output only in the error.
func runQuietly(cmd *exec.Cmd) error {
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
