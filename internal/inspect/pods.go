package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/drift/pods"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// PodsUncheckedNote words the reason for which pods could not be checked.
func PodsUncheckedNote(why string) string { return "Pods were not checked: " + why + "." }

// ListPods lists the pods of the workloads among some objects, for a later [Session.CheckPods]. It can run beside the other reads.
func (s *Session) ListPods(ctx context.Context, lists *PodLists, objects []object.Object) error {
	return lists.load(ctx, s.Client, object.Refs(objects), false)
}

// CheckPods sets the Pods of each workload among the views of one release. For a tool that keeps
// no record, the record needs only its owner. Unchecked says why some pods are not known, or is empty.
func (s *Session) CheckPods(
	ctx context.Context, lists *PodLists, record *release.Record, views []drift.Views,
) (unchecked string, err error) {
	podsOf := map[int][]pods.Pod{}
	var all []pods.Pod
	for i, v := range views {
		deployed := v.State.Exists() && v.Running.Exists()
		if !deployed || !pods.IsWorkload(v.Ref().ID()) {
			continue
		}
		list, err := lists.in(ctx, s.Client, v.Running.Namespace())
		if err != nil {
			return "", err
		}
		unchecked = cmp.Or(unchecked, s.Masker.Text(list.unlisted))
		podsOf[i] = list.byWorkload[v.Running.ID()]
		all = append(all, podsOf[i]...)
	}
	if len(all) == 0 {
		return unchecked, nil
	}

	history := historyOf(record, views)
	if err := s.readNotes(ctx, history, record.Release, all); err != nil {
		return "", err
	}
	if err := s.readRevisions(ctx, history, record.Release, all); err != nil {
		return "", err
	}
	var needed []object.Ref
	for i, own := range podsOf {
		needed = append(needed, templateHolders(history, own, views[i].Running)...)
	}
	holders, err := s.Client.Read(ctx, distinct(needed), "")
	if err != nil {
		return "", err
	}
	for i, own := range podsOf {
		views[i].Pods = nil
		for _, p := range own {
			holder, _ := p.TemplateHolder()
			views[i].Pods = append(views[i].Pods, history.Check(p, views[i].Running, holders[holder].Object))
		}
	}
	return unchecked, nil
}

// templateHolders names what has the templates of a workload's pods, as far as the check needs them.
func templateHolders(history *pods.History, own []pods.Pod, workload object.Object) (refs []object.Ref) {
	for _, p := range own {
		if holder, found := p.TemplateHolder(); found && history.NeedsHolder(p, workload) {
			refs = append(refs, holder)
		}
	}
	return refs
}

// historyOf returns what the record and the views tell of the release's ConfigMaps and Secrets.
func historyOf(record *release.Record, views []drift.Views) *pods.History {
	head := record.Release
	history := &pods.History{
		Tool: head.Tool, Running: map[object.ID]object.Object{},
		Revisions: head.Revisions, Deployed: record.Revision.Number, Overwrites: slices.Clone(head.Overwrites),
		Version: cmp.Or(head.Secret.ResourceVersion(), record.Revision.StoredVersion),
	}
	if head.Tool.Recordless { // Its state has always been the one revision.
		history.Revisions = []release.Revision{{}}
	}
	var states []object.Object
	for _, v := range views {
		hasState := v.State.Exists() && !v.Stateless
		if !hasState || !pods.IsConfig(v.Ref().ID()) {
			continue
		}
		states = append(states, v.State)
		history.Running[v.Ref().ID()] = v.Running
	}
	history.Add(record.Revision.Number, states)
	for _, attempt := range record.Attempts {
		history.Add(attempt.Revision.Number, attempt.Content.Objects)
	}
	return history
}

// readNotes adds the overwrites that are not in the record, since that is another tool's, or was until its adoption.
// Notes that cannot be read are left out, and so prove nothing.
func (s *Session) readNotes(ctx context.Context, history *pods.History, head *release.Release, all []pods.Pod) error {
	if head.Tool == object.Hull && head.Adopted == 0 {
		return nil
	}
	for _, config := range history.MayHaveNotes(all) {
		notes, err := s.Client.Get(ctx, pods.NotesRef(config))
		if kube.Fatal(err) {
			return err
		}
		history.Overwrites = append(history.Overwrites, pods.NotesIn(notes)...)
	}
	return nil
}

// readRevisions adds the older revisions that the pods may have started under. One that
// cannot be read is left out, and so proves nothing. Their secrets are never shown, so no masker keeps them.
func (s *Session) readRevisions(ctx context.Context, history *pods.History, head *release.Release, all []pods.Pod) error {
	if len(history.Lacks(all)) == 0 || head.Tool.Recordless {
		return nil
	}
	s = s.quiet().ForRelease()
	if head.Tool.Foreign { // Its head was read without the superseded revisions.
		found, err := s.ListForeign(ctx, release.Query{Namespace: head.Namespace, Name: head.Name, History: true})
		if len(found) == 0 {
			return fatal(err)
		}
		head = found[0]
		history.Revisions = head.Revisions
	}
	for _, number := range history.Lacks(all) {
		revision := head.Find(number)
		if revision == nil {
			continue
		}
		older, err := s.Load(ctx, head, *revision)
		_, corrupt := errors.AsType[*release.CorruptError](err)
		if err == nil {
			history.Add(number, older.Content.Objects)
		} else if !corrupt && kube.Fatal(err) {
			return err
		}
	}
	return nil
}

// fatal returns an error only if it fails every request alike.
func fatal(err error) error {
	if kube.Fatal(err) {
		return err
	}
	return nil
}
