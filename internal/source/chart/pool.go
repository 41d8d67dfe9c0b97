package chart

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/bounded"
)

// pool runs jobs in child processes. It reuses them, since starting one costs more than most renders do.
type pool struct {
	// slots lets one render run on each processor.
	slots chan struct{}

	prestarted sync.Once
	mu         sync.Mutex
	idle       []*child
}

const (
	// maxSlotTime is when a slow render gives up its slot, so that it does not hold up the others.
	maxSlotTime = time.Second
	maxIdleTime = 30 * time.Second
)

// prestart lets the first child start while the first chart is being read.
func (p *pool) prestart() {
	p.prestarted.Do(func() {
		if c, err := startChild(); err == nil {
			p.put(c)
		}
	})
}

func (p *pool) run(ctx context.Context, j job, ask func(question) answer) (result, error) {
	p.slots <- struct{}{}
	freeSlot := sync.OnceFunc(func() { <-p.slots })
	defer freeSlot()
	slotTimer := time.AfterFunc(maxSlotTime, freeSlot)
	defer slotTimer.Stop()

	c, err := p.take()
	if err != nil {
		return result{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, source.MaxDuration, bounded.ErrTooSlow)
	defer cancel()
	cancelKill := context.AfterFunc(ctx, func() { _ = c.Process.Kill() })
	done, err := c.run(j, ask)
	alive := cancelKill()
	if alive && err == nil {
		p.put(c)
		return done, nil
	}
	c.stop()
	if ctx.Err() != nil {
		return done, context.Cause(ctx)
	}
	return done, c.explainExit(err)
}

// put makes a child available to later jobs, until it has been idle for maxIdleTime.
func (p *pool) put(c *child) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
	c.idleTimer = time.AfterFunc(maxIdleTime, func() {
		p.mu.Lock()
		p.idle = slices.DeleteFunc(p.idle, func(other *child) bool { return other == c })
		p.mu.Unlock()
		c.stop()
	})
}

// take returns the child that was used last, or else a new one.
func (p *pool) take() (*child, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		c := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		inTime := c.idleTimer.Stop() // A timer that has fired is about to stop the child.
		if inTime {
			return c, nil
		}
	}
	return startChild()
}

// child is the parent's handle on a process that renders.
type child struct {
	*exec.Cmd
	encoder   *gob.Encoder
	decoder   *gob.Decoder
	stderr    bytes.Buffer
	idleTimer *time.Timer
	// lastChart is the first file of its last job, by which a job for the same chart is known.
	lastChart *archive.BufferedFile
}

func startChild() (*child, error) {
	c := &child{}
	if err := c.start(); err != nil {
		return nil, fmt.Errorf("start a process to render in: %w", err)
	}
	return c, nil
}

func (c *child) start() error {
	program, err := ownProgram()
	if err != nil {
		return err
	}
	c.Cmd = &exec.Cmd{Path: program, Args: os.Args[:1], Env: append(os.Environ(), childVariable+"=1"), Stderr: &c.stderr}
	in, inErr := c.StdinPipe()
	out, outErr := c.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return err
	}
	c.encoder, c.decoder = gob.NewEncoder(in), gob.NewDecoder(out)
	return c.Start()
}

func ownProgram() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // This is the same program even after an update has replaced its file.
	}
	return os.Executable()
}

// run sends a job, and answers the child's questions until it sends the result.
func (c *child) run(j job, ask func(question) answer) (result, error) {
	sameChart := c.lastChart == &j.Files[0]
	c.lastChart = &j.Files[0]
	if sameChart { // It still has them, and they may be megabytes.
		j.Files = nil
	}
	next := toChild{Job: &j}
	for {
		if err := c.encoder.Encode(next); err != nil {
			return result{}, err
		}
		var reply toParent
		if err := c.decoder.Decode(&reply); err != nil {
			return result{}, err
		}
		if reply.Result != nil {
			return *reply.Result, nil
		}
		next = toChild{Answer: ask(reply.Question)}
	}
}

func (c *child) stop() {
	_ = c.Process.Kill() // It may have ended already.
	_ = c.Wait()
}

// explainExit says why a child ended in the middle of a job. It does not quote the child's stderr, which may hold values.
func (c *child) explainExit(pipeErr error) error {
	switch {
	case c.ProcessState.ExitCode() == exitOutOfMemory || strings.Contains(c.stderr.String(), "out of memory"):
		return bounded.ErrTooMuchMemory
	case strings.Contains(c.stderr.String(), "stack overflow"):
		return bounded.ErrTooDeep
	}
	return fmt.Errorf("the process that rendered it has ended (%s): %w", c.ProcessState, pipeErr)
}
