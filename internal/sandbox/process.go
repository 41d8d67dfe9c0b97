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

// process is one program of the control plane.
type process struct {
	name, log string
	cmd       *exec.Cmd
	exited    chan struct{}
}

func (c *Cluster) run(name string, args ...string) (*process, error) {
	p := &process{
		name:   name,
		log:    filepath.Join(c.dir, name+".log"),
		cmd:    exec.Command(filepath.Join(c.Bin, name), args...),
		exited: make(chan struct{}),
	}
	log, err := os.Create(p.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.SysProcAttr = childAttributes()
	// Nothing is inherited: no proxy, no kubeconfig, no ETCD_ setting. Old etcd calls Arm unsupported.
	p.cmd.Env = []string{"HOME=" + c.path("home"), "ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH}

	started := make(chan error)
	go func() {
		// Linux kills the child when the thread that started it ends, so keep that thread.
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

// kill is abrupt, since there is nothing to save.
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

func (p *process) failure() error {
	log, _ := os.ReadFile(p.log)
	if strings.Contains(string(log), "address already in use") {
		return fmt.Errorf("%s: %w", p.name, errPortTaken)
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Errorf("%s ended (%s); its log ends:\n%s", p.name, p.cmd.ProcessState, strings.Join(lines[max(len(lines)-10, 0):], "\n"))
}
