package chart

import (
	"context"
	"encoding/gob"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"hull.dev/hull/internal/source/bounded"
)

const (
	// childVariable is set in the environment of a process that only renders.
	childVariable = "HULL_RENDER_CHILD"
	// exitOutOfMemory is the exit status of a child that has passed its memory limit.
	exitOutOfMemory    = 3
	gcPercentForTrials = 400
)

// RenderInChildren has charts rendered by child processes that run this same program. Go can
// neither measure nor stop a running template, but a child can be killed.
//
// It must be the first call in main. In a child it serves the parent's jobs, and never returns.
func RenderInChildren() {
	if os.Getenv(childVariable) == "" {
		runner = &pool{slots: make(chan struct{}, runtime.GOMAXPROCS(0))}
		return
	}
	silenceHelm()
	// Ctrl-C reaches the whole process group, and the parent decides what it means.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// If memory runs out, Linux should kill this process and not its parent.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	// bounded.WatchMemory needs a processor beside the one that renders.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 2))
	debug.SetMaxStack(bounded.MaxStack)
	debug.SetMemoryLimit(softMemoryLimit)
	serve(os.Stdin, os.Stdout)
}

// The parent sends a job, the child asks any number of questions and gets an answer
// to each, and then the child sends the result. Each message has one of its fields set.
type (
	toChild struct {
		Job    *job
		Answer answer
	}
	toParent struct {
		Question question
		Result   *result
	}
)

// serve runs jobs one after another. It ends the process as soon as the parent has gone, even in the middle of a job.
func serve(in io.Reader, out io.Writer) {
	inbox := make(chan toChild)
	go func() {
		decoder := gob.NewDecoder(in)
		for {
			var message toChild
			if err := decoder.Decode(&message); err != nil {
				os.Exit(0)
			}
			inbox <- message
		}
	}()
	encoder := gob.NewEncoder(out)
	var files []archive.BufferedFile
	for message := range inbox {
		if message.Job.Files == nil {
			message.Job.Files = files
		}
		files = message.Job.Files
		if len(message.Job.Input.Edits) > 0 { // Dozens of trials will follow, and each makes little but garbage.
			debug.SetGCPercent(gcPercentForTrials)
		}
		ctx, stopWatching := context.WithCancel(context.Background())
		go bounded.WatchMemory(ctx, func(error) { os.Exit(exitOutOfMemory) })
		r := message.Job.run(ctx, func(q question) answer {
			_ = encoder.Encode(toParent{Question: q}) // It fails only if the parent has gone.
			return (<-inbox).Answer
		})
		stopWatching()
		_ = encoder.Encode(toParent{Result: &r})
	}
}
