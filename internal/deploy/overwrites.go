package deploy

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift/pods"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// This file notes which edited keys of a ConfigMap or a Secret a run has written over, so
// that a later comparison can tell which containers still hold the edit. See engine/drift/pods.

// notesManager writes the notes objects. It is no installer, since they belong to no release.
var notesManager = object.Tool{Name: "hull-notes"}

// configWrites returns the journal's writes to ConfigMaps and Secrets that have changed an edited key.
func configWrites(j *Journal) (writes []pods.Write) {
	for _, step := range j.Steps {
		if !pods.IsConfig(step.Ref.ID()) || !step.State.Exists() {
			continue
		}
		write := pods.Write{State: step.State, Before: step.Running, After: j.answer(step)}
		if len(write.EditedKeys()) > 0 {
			writes = append(writes, write)
		}
	}
	return writes
}

// overwritesOf returns the notes of some writes of a revision's values.
func overwritesOf(ctx context.Context, r *Run, lists *inspect.PodLists, writes []pods.Write, revision int) (notes []release.Overwrite) {
	for _, write := range writes {
		all, _ := lists.Pods(ctx, r.Client, write.After.Namespace())
		notes = append(notes, write.Overwrites(revision, all, r.Masker)...)
	}
	return notes
}

// stillHeld drops the notes that no container is affected by. Where the pods cannot be listed, it keeps them for an account that can.
func stillHeld(ctx context.Context, r *Run, lists *inspect.PodLists, notes []release.Overwrite) []release.Overwrite {
	return pods.Bounded(slices.DeleteFunc(slices.Clone(notes), func(note release.Overwrite) bool {
		all, known := lists.Pods(ctx, r.Client, note.Namespace)
		return known && !slices.ContainsFunc(all, func(p pods.Pod) bool { return p.MayHold(note) })
	}))
}

// overwritesAfter returns what the head is to have after a run has made some more.
func overwritesAfter(ctx context.Context, r *Run, lists *inspect.PodLists, c Change, made []release.Overwrite) []release.Overwrite {
	return stillHeld(ctx, r, lists, slices.Concat(c.History.Overwrites, made))
}

// storeNotes puts the notes beside the objects, for a release whose record is another tool's.
func storeNotes(ctx context.Context, r *Run, lists *inspect.PodLists, writes []pods.Write, made []release.Overwrite) {
	for _, write := range writes {
		config := write.After
		own := slices.DeleteFunc(slices.Clone(made), func(note release.Overwrite) bool { return note.ID() != config.ID() })
		if err := updateNotes(ctx, r, lists, config, own); err != nil {
			r.Warn("cannot note what was put back in %s, so drift may miss the pods that hold the edit: %v", config.Ref(), err)
		}
	}
}

// updateNotes adds to the notes of one ConfigMap or Secret, and drops those that no container needs.
func updateNotes(ctx context.Context, r *Run, lists *inspect.PodLists, config object.Object, more []release.Overwrite) error {
	stored, readErr := r.Client.Get(ctx, pods.NotesRef(config))
	notes := stillHeld(ctx, r, lists, append(pods.NotesIn(stored), more...))
	var err error
	switch {
	case notes == nil && stored.Exists():
		_, err = r.Client.Delete(ctx, stored, func(object.Object) bool { return false })
	case notes == nil:
	case readErr != nil:
		err = readErr
	default:
		_, err = r.Client.Apply(ctx, pods.NotesObject(config, notes), kube.WriteOptions{Manager: notesManager})
	}
	return err
}
