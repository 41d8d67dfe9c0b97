package chart

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"hull.dev/hull/internal/source"
)

const (
	// childVariable marks a process that only renders.
	childVariable = "HULL_RENDER_CHILD"
	// maxMemory and maxStack are what a child may take.
	maxMemory = 512 << 20
	maxStack  = 128 << 20
	// outOfMemory is the exit status of one that has taken more.
	outOfMemory = 3
)

// RenderInChildren has charts rendered by copies of this program, since Go can neither meter nor stop a template.
// It must come first in main: in such a copy it does the renders, and never returns.
func RenderInChildren() {
	if os.Getenv(childVariable) == "" {
		children = &pool{turns: make(chan struct{}, runtime.GOMAXPROCS(0))}
		return
	}
	slog.SetLogLoggerLevel(slog.LevelError + 1)
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)    // Its parent decides what they mean.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // Linux then ends this process sooner than its parent.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 2))               // The watch on memory needs a processor.
	debug.SetMaxStack(maxStack)
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	serve(os.Stdin, os.Stdout)
}

// order goes to a child, and reply comes from one. Each has one part set.
type (
	order struct {
		Job    *job
		Answer answer
	}
	reply struct {
		Question question
		Result   *result
	}
)

// serve ends the process as soon as its parent has gone, even in the middle of a job.
func serve(in io.Reader, out io.Writer) {
	orders := make(chan order)
	go func() {
		for decoder := gob.NewDecoder(in); ; {
			var o order
			if decoder.Decode(&o) != nil {
				os.Exit(0)
			}
			orders <- o
		}
	}()
	encoder := gob.NewEncoder(out)
	for o := range orders {
		ctx, done := context.WithCancel(context.Background())
		go watchMemory(ctx, func(error) { os.Exit(outOfMemory) })
		r := o.Job.do(ctx, func(q question) answer {
			_ = encoder.Encode(reply{Question: q}) // It fails only if the parent has gone.
			return (<-orders).Answer
		})
		done()
		_ = encoder.Encode(reply{Result: &r})
	}
}

var (
	errTooMuchMemory = fmt.Errorf("its templates take more than the limit of %d MiB of memory", maxMemory>>20)
	errTooDeep       = fmt.Errorf("its templates nest deeper than the limit of %d MiB of stack; a value may hold itself", maxStack>>20)
)

// watchMemory sees an allocation as soon as it is made, and so before much of it has been filled.
func watchMemory(ctx context.Context, exceeded func(error)) {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
		if metrics.Read(samples); samples[0].Value.Uint64() > maxMemory {
			exceeded(errTooMuchMemory)
		} else if samples[1].Value.Uint64() > 2*maxStack {
			exceeded(errTooDeep)
		}
	}
}

// RenderHere spares a process that has nothing else to do the start of a child. Refuse must end it.
func RenderHere(refuse func(error)) { children = &pool{here: refuse} }

func (j job) doHere(ctx context.Context, ask func(question) answer, refuse func(error)) result {
	named := func(err error) { refuse(fmt.Errorf("%s: %w", j.Name, err)) }
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), maxMemory*3/4))
	ctx, cancel := context.WithTimeoutCause(ctx, source.MaxDuration, errTooSlow)
	defer cancel()
	defer context.AfterFunc(ctx, func() { named(context.Cause(ctx)) })()
	go watchMemory(ctx, named)
	return j.do(ctx, ask)
}
