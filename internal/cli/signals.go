package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// echoWindow is how long further signals count as part of the first. One request to stop often arrives twice:
// timeout(1) signals its child and then its process group, and wrappers pass on a Ctrl-C that hull has already had.
const echoWindow = time.Second

// untilSignal returns a context that the first signal cancels, so that a run can record its state and free its lock.
// A later Ctrl-C or SIGTERM ends the process at once.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it.
		signal.Notify(signals, syscall.SIGHUP)
	}
	// By default Go ends the process on a write to a closed standard output. With SIGPIPE caught, only the write fails.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		cancel(fmt.Errorf("stopped by a signal (%s)", <-signals))
		first := time.Now()
		for next := range signals {
			if next != syscall.SIGHUP && time.Since(first) > echoWindow { // SIGHUP only means that the terminal was closed.
				os.Exit(1)
			}
		}
	}()
	return ctx
}
