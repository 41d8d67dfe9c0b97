package chart

import (
	"context"
	"fmt"
	"runtime/debug"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/bounded"
)

// jobRunner is where a chart's templates run.
type jobRunner interface {
	// prestart says that a job will soon follow.
	prestart()
	// run returns an error only for a job that did not finish. The errors of one that did are in its result.
	run(ctx context.Context, j job, ask func(question) answer) (result, error)
}

// runner is set once, before the first render. It stays as it is in a unit
// test, whose program cannot serve as a child.
var runner jobRunner = inProcess{}

// RenderInProcess has charts rendered in this process, under the limits of a child. Nothing can stop
// a template, so abort is called when one is exceeded, and must end the process.
//
// This is for hull template, which renders once and exits. A child would start the whole program
// a second time, and that makes the row "Render the same chart" of make bench 30 to 45% slower.
func RenderInProcess(abort func(error)) { runner = inProcess{abort} }

// inProcess renders in this process. With no abort it has no limit on time or memory.
type inProcess struct{ abort func(error) }

func (inProcess) prestart() {}

func (p inProcess) run(ctx context.Context, j job, ask func(question) answer) (result, error) {
	if p.abort == nil {
		return j.run(ctx, ask), nil
	}
	abort := func(err error) { p.abort(fmt.Errorf("%s: %w", j.Name, err)) }
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), softMemoryLimit)) // A negative limit only reads the current one.
	ctx, cancel := context.WithTimeoutCause(ctx, source.MaxDuration, bounded.ErrTooSlow)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { abort(context.Cause(ctx)) })
	defer stop()
	go bounded.WatchMemory(ctx, abort)
	return j.run(ctx, ask), nil
}

// softMemoryLimit makes Go collect garbage early, so that garbage alone does not reach the limit.
const softMemoryLimit = bounded.MaxMemory * 3 / 4
