package ready

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
)

const (
	// pollEvery is how often a wait reads what is still pending, and asks why.
	// Polling also carries the wait where watching is forbidden, or a watch has died silently.
	pollEvery = time.Second
	// longestPause is how far apart a Patient wait lets its polls get.
	longestPause = 2 * time.Minute
	// maxExplained bounds the requests of a poll, and the lines of an error.
	maxExplained = 5
	// gracePolls is for how many polls in a row an object may look failed before the wait gives up on it.
	gracePolls = 3
)

// Options adjust a wait.
type Options struct {
	Goal    Goal
	Timeout time.Duration
	// Rules are the user's own.
	Rules Rules
	// Thorough waits for [Rules.Judge], and not only for [Rules.Required]. An object that has failed gets until the timeout to recover.
	Thorough bool
	// Selector is a label selector that the objects are expected to match.
	Selector string
	// Patient polls less and less often while the watches work and nothing happens. It is for a process with many waits.
	Patient bool
	// Progress, if set, is called after each poll that finds an object not ready.
	Progress func(Progress)
	// OnPending, if set, is called as often, with those objects. Its error ends the wait, unless it is an outage.
	OnPending func(ctx context.Context, pending []object.Object) error
}

// Progress is how far a wait has come.
type Progress struct {
	Done, Total int
	// Pending holds the first few objects that are not done.
	Pending []Health
	// Containers are those whose logs may say why.
	Containers []Container
	// PodsForbidden says that the caller may not list the pods of one of those objects.
	PodsForbidden bool
}

// Error is a wait that timed out, or in which an object failed.
type Error struct {
	// Timeout is zero if an object failed for good.
	Timeout time.Duration
	Progress
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Pending))
	for i, health := range e.Pending {
		lines[i] = health.String()
	}
	if e.Timeout == 0 {
		return strings.Join(lines, "\n")
	}
	if more := e.Total - e.Done - len(e.Pending); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	if len(lines) == 1 {
		return fmt.Sprintf("not ready after %s: %s", e.Timeout, lines[0])
	}
	return fmt.Sprintf("not ready after %s:\n  %s", e.Timeout, strings.Join(lines, "\n  "))
}

// Wait returns once each object has been seen ready. Pass the objects as the server
// answered their writes, so that the status of an older generation cannot pass for success.
//
// Watches make it return at once, and polls make it return even without them.
func Wait(ctx context.Context, client *kube.Client, objects []object.Object, options Options) error {
	w := waiter{client: client, Options: options, total: len(objects), pending: map[object.ID]*watched{}}
	for _, o := range objects {
		w.pending[o.ID()] = &watched{Object: o, first: o}
		w.observe(ctx, o)
	}
	if len(w.pending) == 0 {
		return nil
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changes := w.watch(ctx)
	deadline := time.After(options.Timeout)
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	w.pause = pollEvery
	w.lastPoll = time.Now()
	for len(w.pending) > 0 {
		var err error
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case o := <-changes:
			err = w.onChange(ctx, o)
		case <-ticker.C:
			err = w.onTick(ctx)
		case <-deadline:
			err = w.onTimeout(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// waiter is the progress of one call of Wait.
type waiter struct {
	Options
	client   *kube.Client
	total    int
	pending  map[object.ID]*watched
	progress Progress
	// pause is the time from lastPoll to the next poll.
	pause    time.Duration
	lastPoll time.Time
	// sawDeletion says that a watch has seen a deletion since the last tick.
	sawDeletion atomic.Bool
	// unwatched has the kinds whose watch is not connected.
	unwatched sync.Map
}

func (w *waiter) onChange(ctx context.Context, o object.Object) error {
	if w.pending[o.ID()] != nil {
		w.pause = pollEvery
	}
	failed := w.observe(ctx, o)
	if !failed {
		return nil
	}
	return w.poll(ctx) // It confirms the failure, and finds out why.
}

// onTick polls when the pause is over, and makes the next pause longer.
func (w *waiter) onTick(ctx context.Context) error {
	if !w.canRelyOnWatches() {
		w.pause = pollEvery
	}
	// Ticks are not exact, so half a tick early counts as on time.
	isDue := w.pause == pollEvery || time.Since(w.lastPoll) > w.pause-pollEvery/2
	if !isDue {
		return nil
	}
	w.pause = min(3*w.pause, longestPause)
	w.lastPoll = time.Now()
	return w.poll(ctx)
}

func (w *waiter) onTimeout(ctx context.Context) error {
	if err := w.poll(ctx); err != nil {
		return err
	}
	if len(w.pending) > 0 {
		return &Error{w.Timeout, w.progress}
	}
	return nil
}

// canRelyOnWatches reports whether the watches would tell of whatever ends the wait, so that polls can be rare. It resets sawDeletion.
func (w *waiter) canRelyOnWatches() bool {
	for range w.unwatched.Range {
		return false
	}
	sawDeletion := w.sawDeletion.Swap(false)
	if sawDeletion || !w.Patient {
		return false
	}
	for _, o := range w.pending {
		isCountingPolls := o.health.State == Failed && !w.Thorough
		if isCountingPolls || o.health.State == Unknown {
			return false
		}
	}
	return true
}

// watched is an object that is not ready yet, as it was last seen.
type watched struct {
	object.Object
	health Health
	// failedPolls counts the polls in a row that found the object failed.
	failedPolls int
	// first is the object as it was when the wait began.
	first object.Object
}

// hasOldFailure reports whether the object's failure is from before the wait, so that the change may be the very fix for it.
func (w *watched) hasOldFailure() bool {
	// A user's rule may read a status that does not say which generation it is about.
	if w.health.By == OwnRule {
		return !w.RunsToEnd() && document.Equal(w.first.Get("status"), w.Get("status"))
	}
	// A change to a ConfigMap starts no new rollout, so a Deployment that had stalled keeps its old condition.
	return stalledSince(w.first) != "" && stalledSince(w.first) == stalledSince(w.Object)
}

func stalledSince(o object.Object) string {
	return condition(o, "Progressing", "False").GetText("lastUpdateTime")
}

// givesUpOn reports whether a failure is to end the wait before its timeout.
func (w *waiter) givesUpOn(o *watched) bool { return !w.Thorough && o.failedForGood() }

// failedForGood reports whether there is no point in waiting for the object any longer.
func (w *watched) failedForGood() bool {
	if w.health.State != Failed || w.hasOldFailure() {
		return false
	}
	// A Job or a Pod never recovers. For other kinds, a controller may take a moment to clear the failure of the previous rollout.
	hasEnded := object.Job.Is(w.Object) || w.GetText("status", "phase") == "Failed"
	return hasEnded || w.failedPolls > gracePolls
}

// observe records the newest form of an object, and reports whether it has failed for good.
func (w *waiter) observe(ctx context.Context, o object.Object) (failed bool) {
	known := w.pending[o.ID()]
	if known == nil {
		return false
	}
	// A watch, or a read from another API server, can lag behind the write.
	if o.UID() == known.UID() && o.Number("metadata", "generation") < known.Number("metadata", "generation") {
		return false
	}
	known.Object = o
	assess := w.Rules.AssessRequired
	if w.Thorough {
		assess = w.Rules.Assess
	}
	known.health = assess(ctx, w.client, o, w.Goal)
	if known.health.State == Ready {
		delete(w.pending, o.ID())
	}
	return w.givesUpOn(known)
}
