package stack

import (
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/stack/helmfile"
)

// helmfile takes one file at a time: it runs the prepare hooks, does the work, and runs the cleanup hooks.
// hull would rather plan all files before it writes to any. But a prepare hook may make a chart, or need what an
// earlier file has installed. So each file with such a hook begins a new stage, and hull plans a stage at a time.
// Most stacks have only one.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/app/run.go#L60.

// turn is one file's part in a run.
type turn struct {
	file *helmfile.File
	// first is set for the first file of the run.
	first bool
	// releases are the file's chosen releases, and rest those of all later files.
	releases, rest []*helmfile.Release
	// beginsStage is set for the first file of a stage. Then stage has the releases of all the stage's files.
	beginsStage bool
	stage       []*helmfile.Release
}

// turnsOf returns the turn of each file. The chosen releases are in the order of their files.
func turnsOf(files []*helmfile.File, chosen []*helmfile.Release) []turn {
	turns := make([]turn, len(files))
	rest := chosen
	opener := 0
	for i, file := range files {
		releases := inFile(rest, file)
		rest = rest[len(releases):]
		turns[i] = turn{file: file, first: i == 0, releases: releases, rest: rest}
		if i == 0 || turns[i].prepares() {
			opener = i
			turns[i].beginsStage = true
		}
		turns[opener].stage = append(turns[opener].stage, releases...)
	}
	return turns
}

func (t turn) prepares() bool {
	releasePrepares := func(r *helmfile.Release) bool { return r.Wanted() && r.HasHook("prepare") }
	return t.file.HasHook("prepare") || slices.ContainsFunc(t.releases, releasePrepares)
}

// stoppedError marks an error, such as a prepare hook's, that ends a run before it has seen all releases.
type stoppedError struct{ error }

func (e stoppedError) Unwrap() error { return e.error }

// sawAll reports whether a run that ended with err has been through every file.
func sawAll(err error) bool {
	_, stopped := errors.AsType[stoppedError](err)
	return !stopped
}

// eachFile calls do for each file, between its prepare hooks and its own cleanup hooks, which run even after an interruption.
// A failure ends a command that writes. One that only reads goes on, so that it can report the other releases.
func (s *Runner) eachFile(ctx context.Context, do func(turn) error) error {
	chosen, err := s.Chosen()
	if err != nil {
		return stoppedError{err}
	}
	files := s.Files
	if s.Command == Destroy {
		files, chosen = reversed(files), reversed(chosen)
	}
	var errs []error
	for _, t := range turnsOf(files, chosen) {
		if err := s.prepare(ctx, t); err != nil {
			return errors.Join(append(errs, stoppedError{err})...)
		}
		err := do(t)
		err = errors.Join(err, s.triggerFile(context.WithoutCancel(ctx), t, "cleanup", err))
		if err != nil && s.Command.writes() {
			return err
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// withHooks is eachFile for a command that only reads. It calls do once for each stage, with the releases of that stage.
func (s *Runner) withHooks(ctx context.Context, do func(stage []*helmfile.Release) error) error {
	return s.eachFile(ctx, func(t turn) (err error) {
		if len(t.stage) > 0 {
			err = do(t.stage)
		}
		if s.Command != Status {
			s.cleanUp(ctx, filter(inOrder(t.releases, needsFirst), (*helmfile.Release).Wanted), s.Command)
		}
		return err
	})
}

// List runs the hooks of helmfile's list, which are only those of the files themselves.
func (s *Runner) List(ctx context.Context) error {
	for _, file := range s.Files {
		for _, event := range []string{"prepare", "cleanup"} {
			if err := s.triggerFile(ctx, turn{file: file}, event, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func reversed[T any](list []T) []T {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}
