package deploy

import (
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/logs"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// mostLogs is how many containers' logs explain one failure.
const mostLogs = 3

// loggedError is a failure with the logs that may explain it. They are no part of its text, since
// that also goes into events, a HullRelease's status and the arguments of helmfile's hooks.
type loggedError struct {
	error
	logs []release.Log
}

func (e *loggedError) Unwrap() error { return e.error }

// LogsOf returns the logs that may explain a workflow's error. They are for the terminal and the record alone.
func LogsOf(err error) []release.Log {
	if logged, ok := errors.AsType[*loggedError](err); ok {
		return logged.logs
	}
	return nil
}

// withLogs adds logs to those that an error has.
func withLogs(err error, more []release.Log) error {
	if err == nil || len(more) == 0 {
		return err
	}
	all := slices.Concat(LogsOf(err), more)
	return &loggedError{err, all[:min(len(all), mostLogs)]}
}

// waitWithLogs is ready.Wait that shows the log of each container that crashes meanwhile. Its error
// has the logs of what is not ready by then, read before an undo or a delete policy can take the pods away.
func waitWithLogs(ctx context.Context, r *Run, c Change, objects []object.Object, options ready.Options) error {
	if c.Options.NoLogs {
		return ready.Wait(ctx, r.Client, objects, options)
	}
	keeper := logKeeper{run: r}
	var last ready.Progress
	options.Progress = func(progress ready.Progress) {
		r.Waiting(progress)
		keeper.follow(ctx, progress.Containers)
		last = progress
	}
	err := ready.Wait(ctx, r.Client, objects, options)
	if failure, ok := errors.AsType[*ready.Error](err); ok {
		last = failure.Progress
		keeper.readOnceMore(ctx, last.Containers)
		if last.PodsForbidden {
			r.Note("No logs are shown, since this account may not list pods.")
		}
	}
	return withLogs(err, keeper.logsOf(last.Pending))
}

// logKeeper holds the newest log of each container that has held a wait up. A pod can be gone by the end of the wait.
type logKeeper struct {
	run  *Run
	kept []*keptLog
	// unmaskable has the runs of containers whose logs cannot be shown, and gaveUp says that a log could
	// not be read at all. Asking again on each poll would only slow the wait down.
	unmaskable []ready.Container
	gaveUp     bool
}

type keptLog struct {
	from ready.Container
	log  release.Log
}

// follow reads the log of each new crash, and shows the first one of each container.
func (k *logKeeper) follow(ctx context.Context, containers []ready.Container) {
	for _, c := range containers {
		if k.gaveUp || !k.isDue(c) {
			continue
		}
		isFirst := k.find(c) == nil
		log, err := k.run.logReader().Excerpt(ctx, c.Pod, c.Name, c.Previous)
		k.keep(ctx, c, log, err)
		if isFirst && log.Text != "" {
			k.run.Show(log)
		}
	}
}

// isDue reports whether a container has a log that may not be there at the end of the wait.
func (k *logKeeper) isDue(c ready.Container) bool {
	if slices.ContainsFunc(k.unmaskable, c.IsSameRun) {
		return false
	}
	if !c.Crashed {
		return c.Pod.Terminating() // As a Job's pod is, at its deadline.
	}
	kept := k.find(c)
	return kept == nil || !c.IsSameRun(kept.from)
}

// readOnceMore also reads the containers that have not crashed, since now it is clear that they will not get ready in time.
func (k *logKeeper) readOnceMore(ctx context.Context, containers []ready.Container) {
	containers = containers[:min(len(containers), mostLogs)]
	found, errs := make([]release.Log, len(containers)), make([]error, len(containers))
	_ = parallel.Each(containers, func(i int, c ready.Container) error {
		found[i], errs[i] = k.run.logReader().Excerpt(ctx, c.Pod, c.Name, c.Previous)
		return nil
	})
	for i, c := range containers {
		k.keep(ctx, c, found[i], errs[i])
	}
}

// keep stores a log that has been read, or says why there is none.
func (k *logKeeper) keep(ctx context.Context, c ready.Container, log release.Log, err error) {
	if err != nil {
		explainNoLog(ctx, k.run, c.Pod, err)
	}
	_, isUnmaskable := errors.AsType[*logs.UnmaskableError](err)
	switch {
	case isUnmaskable:
		k.unmaskable = append(k.unmaskable, c)
	case err != nil:
		k.gaveUp = true
	case log.Text == "":
	case k.find(c) == nil:
		k.kept = append(k.kept, &keptLog{c, log})
	default:
		*k.find(c) = keptLog{c, log}
	}
}

// find returns the log of the same container in any of the object's pods, or nil.
func (k *logKeeper) find(c ready.Container) *keptLog {
	for _, kept := range k.kept {
		if kept.from.Of == c.Of && kept.from.Name == c.Name {
			return kept
		}
	}
	return nil
}

// logsOf leaves out the logs of objects that have recovered.
func (k *logKeeper) logsOf(notReady []ready.Health) []release.Log {
	var found []release.Log
	for _, kept := range k.kept {
		if slices.ContainsFunc(notReady, func(h ready.Health) bool { return h.ID() == kept.from.Of }) {
			found = append(found, kept.log)
		}
	}
	return found
}

func (r *Run) logReader() logs.Reader { return logs.Reader{Client: r.Client, Masker: r.Masker} }

// explainNoLog says why a log is not shown. That never fails the run.
func explainNoLog(ctx context.Context, r *Run, pod object.Object, cause error) {
	switch {
	case ctx.Err() != nil:
	case errors.Is(cause, logs.ErrForbidden):
		r.Note("No logs are shown, since %v.", cause)
	default:
		r.Warn("the log of %s is not shown: %v", pod.Ref(), cause)
	}
}
