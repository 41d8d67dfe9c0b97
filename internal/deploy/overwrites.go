package deploy

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift/pods"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// This file notes which edited keys of a ConfigMap or a Secret a run has written over, so
// that a later comparison can tell which containers still hold the edit. See engine/drift/pods.

// notesManager writes the annotation. It is no installer, so no apply removes that, and no person, so that is no addition.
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

// annotateOverwrites puts the notes on the objects themselves, for a release whose record is another tool's.
func annotateOverwrites(ctx context.Context, r *Run, lists *inspect.PodLists, writes []pods.Write, made []release.Overwrite) {
	for _, write := range writes {
		config := write.After
		own := slices.DeleteFunc(slices.Clone(made), func(note release.Overwrite) bool { return note.ID() != config.ID() })
		var value *document.Node
		if notes := stillHeld(ctx, r, lists, append(pods.Annotated(config), own...)); notes != nil {
			value = document.NewString(pods.Encode(notes))
		} else if config.Annotation(pods.Annotation) == "" {
			continue
		}
		next := config.Set(value, "metadata", "annotations", pods.Annotation)
		_, err := r.Client.Overwrite(ctx, config, next, kube.WriteOptions{Manager: notesManager})
		if err != nil {
			r.Warn("cannot note on %s what was put back, so drift will not find the pods that hold the edit: %v", config.Ref(), err)
		}
	}
}
