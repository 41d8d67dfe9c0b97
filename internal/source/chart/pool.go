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

	"hull.dev/hull/internal/source"
)

// children is nil in a program that renders by itself, with no limit on time or memory.
var children *pool

// pool keeps a child for further renders, since starting one costs more than most renders do.
type pool struct {
	// turns has room for one render on each processor.
	turns chan struct{}

	// here is set where this process is itself the one to end.
	here func(error)

	warmed sync.Once
	mu     sync.Mutex
	idle   []*child
}

const (
	// longestTurn is how long a render may hold up others.
	longestTurn = time.Second
	longestIdle = 30 * time.Second
)

type child struct {
	*exec.Cmd
	orders  *gob.Encoder
	replies *gob.Decoder
	log     bytes.Buffer
	// retirement ends it once it has been idle for long.
	retirement *time.Timer
}

func startChild() (*child, error) {
	program, err := "/proc/self/exe", error(nil) // This is the same program even after an update has replaced its file.
	if runtime.GOOS != "linux" {
		program, err = os.Executable()
	}
	c := &child{Cmd: &exec.Cmd{Path: program, Args: os.Args[:1], Env: append(os.Environ(), childVariable+"=1")}}
	c.Stderr = &c.log
	in, inErr := c.StdinPipe()
	out, outErr := c.StdoutPipe()
	if err := cmp.Or(err, inErr, outErr, c.Start()); err != nil {
		return nil, fmt.Errorf("start a process to render in: %w", err)
	}
	c.orders, c.replies = gob.NewEncoder(in), gob.NewDecoder(out)
	return c, nil
}

// warm lets the first child start while its chart is being read.
func (p *pool) warm() {
	if p != nil && p.here == nil {
		p.warmed.Do(func() {
			if c, err := startChild(); err == nil {
				p.put(c)
			}
		})
	}
}

func (p *pool) put(c *child) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
	c.retirement = time.AfterFunc(longestIdle, func() {
		p.mu.Lock()
		p.idle = slices.DeleteFunc(p.idle, func(other *child) bool { return other == c })
		p.mu.Unlock()
		c.end()
	})
}

func (p *pool) take() (*child, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		c := p.idle[len(p.idle)-1]
		if p.idle = p.idle[:len(p.idle)-1]; c.retirement.Stop() {
			return c, nil
		}
	}
	return startChild()
}

func (c *child) end() {
	_ = c.Process.Kill() // It may have ended already.
	_ = c.Wait()
}

var errTooSlow = fmt.Errorf("its templates take longer than the limit of %s", source.MaxDuration)

// do returns an error only for a job that came to no end.
func (p *pool) do(ctx context.Context, j job, ask func(question) answer) (result, error) {
	if p == nil {
		return j.do(ctx, ask), nil
	} else if p.here != nil {
		return j.doHere(ctx, ask, p.here), nil
	}
	p.turns <- struct{}{}
	endTurn := sync.OnceFunc(func() { <-p.turns })
	defer endTurn()
	defer time.AfterFunc(longestTurn, endTurn).Stop()
	c, err := p.take()
	if err != nil {
		return result{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, source.MaxDuration, errTooSlow)
	defer cancel()
	spare := context.AfterFunc(ctx, func() { _ = c.Process.Kill() })
	done, err := c.converse(j, ask)
	if spare() && err == nil {
		p.put(c)
		return done, nil
	}
	c.end()
	switch {
	case ctx.Err() != nil:
		return done, context.Cause(ctx)
	case c.ProcessState.ExitCode() == outOfMemory || strings.Contains(c.log.String(), "out of memory"):
		return done, errTooMuchMemory
	case strings.Contains(c.log.String(), "stack overflow"):
		return done, errTooDeep
	}
	return done, fmt.Errorf("the process that rendered it has ended (%s): %w", c.ProcessState, err) // Its log may quote values.
}

func (c *child) converse(j job, ask func(question) answer) (result, error) {
	for next := (order{Job: &j}); ; {
		var r reply
		if err := c.orders.Encode(next); err != nil {
			return result{}, err
		}
		if err := c.replies.Decode(&r); err != nil {
			return result{}, err
		}
		if r.Result != nil {
			return *r.Result, nil
		}
		next = order{Answer: ask(r.Question)}
	}
}
