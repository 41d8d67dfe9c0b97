package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

var errPortTaken = errors.New("another program took its port")

// process is one program of the cluster.
type process struct {
	name, log string
	cmd       *exec.Cmd
	exited    chan struct{}
}

// run starts a program of the control plane.
func (c *Cluster) run(name string, args ...string) (*process, error) {
	cmd := exec.Command(filepath.Join(c.Bin, name), args...)
	// The program inherits no variable, so that no proxy, kubeconfig or ETCD_ setting of the user affects it.
	// An old etcd refuses to start on Arm without ETCD_UNSUPPORTED_ARCH.
	cmd.Env = []string{"HOME=" + c.path("home"), "ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH}
	return c.supervise(name, cmd)
}

// supervise starts a program with its output in a log file. Stop kills it.
func (c *Cluster) supervise(name string, cmd *exec.Cmd) (*process, error) {
	p := &process{name: name, log: filepath.Join(c.dir, name+".log"), cmd: cmd, exited: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.SysProcAttr = childAttributes()

	started := make(chan error)
	go func() {
		// Linux kills the child when the thread that started it ends, so keep that thread.
		// See https://go.dev/issue/27505.
		runtime.LockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // The log says more than the status.
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	c.processes = append(c.processes, p)
	return p, nil
}

// kill does not shut down gracefully, because the data is discarded anyway.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It may have exited already.
	<-p.exited
}

// await polls until ready, and fails as soon as any program of the cluster has exited.
func (c *Cluster) await(ctx context.Context, what string, ready func() bool) error {
	for !ready() {
		for _, p := range c.processes {
			select {
			case <-p.exited:
				return p.failure()
			default:
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for %s: %w", what, ctx.Err())
		case <-time.After(25 * time.Millisecond):
		}
	}
	return nil
}

// failure describes why a program has exited, from its log.
func (p *process) failure() error {
	log, _ := os.ReadFile(p.log)
	if strings.Contains(string(log), "address already in use") {
		return fmt.Errorf("%s: %w", p.name, errPortTaken)
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Errorf("%s ended (%s); its log ends:\n%s", p.name, p.cmd.ProcessState, strings.Join(lines[max(len(lines)-10, 0):], "\n"))
}
