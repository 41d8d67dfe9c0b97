package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/audit"
	"hull.dev/hull/internal/engine/drift"
)

// written is an object that the audit log has writes to. It has no tool unless it is in a release or a group.
type written struct {
	member
	owner  object.Owner
	masker *mask.Masker
	// compared says that it was checked for drift.
	compared bool
}

// maxRequests bounds the memory that a timeline takes, whatever the size of the log.
const maxRequests = 2000

// requests returns what people have written since a time, except for the writes that another entry stands for.
func (m Material) requests(finder audit.Finder, since time.Time) (entries []Entry, leftOut int) {
	keepNewest := func() {
		slices.SortStableFunc(entries, inOrder)
		surplus := max(len(entries)-maxRequests, 0)
		entries = slices.Delete(entries, 0, surplus)
		leftOut += surplus
	}
	known, outcomes := m.knownObjects(), outcomesOfWrites(m.Drift, finder)
	for _, ref := range finder.Objects() {
		o, inScope := known[ref.ID()]
		if !inScope && m.CoversAll {
			inScope = !isRecord(ref)
			o = written{member: member{Ref: ref}, owner: object.Owner{Namespace: ref.Namespace}, masker: &mask.Masker{}}
			o.Name = cmp.Or(o.Name, "*")
		}
		if !inScope {
			continue
		}
		for _, w := range finder.Writes(ref.ID()) {
			outcome := outcomes[w]
			if outcome == Stands || w.Completed.Before(since) {
				continue
			}
			if o.compared && !w.IsInstallers(o.owner.Tool) {
				outcome = cmp.Or(outcome, NoDrift)
			}
			if o.isByHand(w) {
				entries = append(entries, o.entryOf(w, outcome))
			}
		}
		if len(entries) > 2*maxRequests {
			keepNewest()
		}
	}
	keepNewest()
	return entries, leftOut
}

func (m Material) knownObjects() map[object.ID]written {
	known := map[object.ID]written{}
	for _, app := range m.Applications {
		owner := object.Owner{Tool: object.ArgoCD, Namespace: app.Namespace, Name: app.Name}
		known[app.ID()] = written{member: member{Ref: app}, owner: owner, masker: &mask.Masker{}}
	}
	for owner, members := range m.Members {
		for _, o := range members.objects {
			known[o.ID()] = written{member: o, owner: owner, masker: members.masker, compared: true}
		}
	}
	return known
}

func (o written) entryOf(w audit.Write, outcome Outcome) Entry {
	e := newEntry(Request, o.owner, string(w.Verb), w.Completed)
	e.Object, e.Outcome, e.By = o.Ref, outcome, drift.Author{Manager: w.Manager, Attribution: audit.Attribution{User: &w.User}}
	if w.Subresource == audit.Scale {
		e.Action = audit.Scale
	}
	for _, path := range w.Fields() {
		e.Fields = append(e.Fields, Field{Path: o.masker.Path(path)})
	}
	return e
}

// outcomesOfWrites says of each write that fits an edit whether it is the only one that does.
func outcomesOfWrites(found drift.Report, finder audit.Finder) map[audit.Write]Outcome {
	outcomes := map[audit.Write]Outcome{}
	for _, clue := range found.Clues() {
		writes := finder.Match(*clue).Writes
		for _, w := range writes {
			if len(writes) == 1 {
				outcomes[w] = Stands
			} else {
				outcomes[w] = cmp.Or(outcomes[w], MayStand)
			}
		}
	}
	return outcomes
}

func (o written) isByHand(w audit.Write) bool {
	// A log with no bodies does not show that a deletion was a dry run, but an object that has outlived it does.
	outlived := !o.created.IsZero() && w.Received.After(o.created.Add(time.Second))
	switch {
	case w.Verb == audit.Delete && outlived:
		return false
	case object.IsInstaller(w.Manager): // A revision stands for its writes, but an uninstall leaves none.
		return w.Verb == audit.Delete && o.owner.Name == ""
	case o.owner.Tool == object.Kubectl && o.isLastApply(w):
		return false
	}
	return w.User.IsPerson(w.Manager)
}

// isRecord goes by the name, which is all that a log has of a release's record.
func isRecord(ref object.Ref) bool {
	return strings.HasPrefix(ref.Name, helmRecordPrefix) || strings.HasPrefix(ref.Name, "hull.release.")
}
