package drift

import (
	"slices"
	"time"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/audit"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// Each finding keeps what managedFields says of it, as a clue by which an audit log can name the person later.

// isFromAttempt reports whether some drift is the work of a revision that failed, and so is no edit.
func (e *Examination) isFromAttempt(c diff.Change) bool {
	if c.New == nil || c.Order {
		return slices.ContainsFunc(e.Attempted, func(o object.Object) bool {
			changes := manifest.Compare(e.state.Node, manifest.Normalize(o, e.Type).Node, e.Type)
			return slices.ContainsFunc(changes, func(made diff.Change) bool { return overlap(made.Path, c.Path) && made.Type == c.Type })
		})
	}
	if len(e.Attempted) == 0 {
		return false
	}
	path, _ := manifest.Locate(c.Path, e.state.Node, e.running.Node, e.Type)
	field := managed.Field(path, e.running.Node, e.Type)
	return managed.AnyOwns(e.entries(), field) && !managed.AnyOwns(e.othersEntries(), field)
}

// clueOfDrift returns nil for what a failed revision has done.
func (e *Examination) clueOfDrift(c diff.Change) *audit.Clue {
	if e.isFromAttempt(c) {
		return nil
	}
	clue := e.newClue(audit.FieldSet)
	path, _ := manifest.Locate(c.Path, e.state.Node, e.running.Node, e.Type)
	switch {
	case c.Path.Is("metadata", "deletionTimestamp"):
		clue.Change = audit.ObjectTerminating
		return clue
	case c.New == nil:
		clue.Field = e.fieldInState(c.Path)
		if len(clue.Field) == len(c.Path) {
			clue.Change = audit.FieldRemoved
		}
	case c.Order:
		clue.Field = e.fieldInState(c.Path)
	default:
		e.addField(clue, path)
	}
	clue.Since = slices.MaxFunc([]time.Time{clue.Since, e.lastReset(c, clue)}, time.Time.Compare)
	return clue
}

// clueOfAddition is for a field outside the manifest. That outlives a deploy, so it may be as old as the object.
func (e *Examination) clueOfAddition(path diff.Path) *audit.Clue {
	clue := e.newClue(audit.FieldSet)
	e.addField(clue, path)
	return clue
}

// clueOfDeletion is for an object that is missing. The last deploy would have created it again.
func (e *Examination) clueOfDeletion() *audit.Clue {
	return &audit.Clue{Object: e.Ref().ID(), Change: audit.ObjectDeleted, Since: e.options.Deployed.Began}
}

// clue is for an image that was set in a pod, or for a container that was added to it.
func (edit podEdit) clue() *audit.Clue {
	path, by := edit.Path, edit.by
	if by == nil {
		return nil
	}
	list, container := path[1].Key, path[2].ID[0].Value.Text
	field := fieldpath.MakePathOrDie("spec", list, fieldpath.KeyByFields("name", container), "image")
	owner := &audit.Owner{Manager: by.Manager, Time: audit.ParseTime(by.Time)}
	if list == "ephemeralContainers" {
		owner.Subresource = "ephemeralcontainers"
	}
	return &audit.Clue{Object: edit.pod.Ref().ID(), Field: field, Owner: owner, Since: edit.podCreated}
}

// clueOfCreation is for an object that was created at a time in RFC 3339.
func clueOfCreation(id object.ID, created string) *audit.Clue {
	return &audit.Clue{Object: id, Change: audit.ObjectCreated, Since: audit.ParseTime(created)}
}

func (e *Examination) newClue(change audit.Change) *audit.Clue {
	clue := &audit.Clue{
		Object: e.Ref().ID(), Change: change, Installer: e.options.Tool,
		Since: audit.ParseTime(e.Running.Created()), LastWrite: audit.ParseTime(e.Running.LastWrite()),
	}
	for _, entry := range e.entries() {
		if written := audit.ParseTime(entry.Time); entry.Subresource != "status" && written.After(clue.LastEdit) {
			clue.LastEdit = written
		}
	}
	return clue
}

// addField sets the clue's field, by its path in the running object, and that field's owner.
func (e *Examination) addField(clue *audit.Clue, path diff.Path) {
	clue.Field = managed.Field(path, e.running.Node, e.Type)
	clue.Value = audit.Digest(path.InNew(e.running.Node))
	owners := slices.DeleteFunc(e.othersEntries(), func(entry managed.Entry) bool { return !entry.Owns(clue.Field) })
	// An atomic list belongs to whoever last changed any part of it, which need not be this part.
	isPart := len(clue.Field) < len(path)
	switch {
	case len(owners) == 0 && path.Is("spec", "replicas"): // See scaledWithoutAuthor.
		clue.Owner = &audit.Owner{Subresource: audit.Scale}
	case len(owners) == 1 && !isPart:
		entry := owners[0]
		clue.Owner = &audit.Owner{Manager: entry.Manager, Subresource: entry.Subresource, Time: audit.ParseTime(entry.Time)}
		clue.Owner.OwnsNoOther = entry.Operation == managed.Update && ownsOnly(entry, clue.Field)
	}
}

// ownsOnly reports whether all that an entry owns is the field, or lies inside it or on the way to it.
func ownsOnly(entry managed.Entry, field fieldpath.Path) bool {
	set, only := entry.Fields, true
	for _, step := range field {
		if set.Members.Size() > 1 {
			return false
		}
		check := func(other fieldpath.PathElement) { only = only && other.Equals(step) }
		set.Members.Iterate(check)
		set.Children.Iterate(check)
		set = set.WithPrefix(step)
	}
	return only
}

// lastReset returns when the installer last gave a field the manifest's value, or zero if that is not known.
func (e *Examination) lastReset(c diff.Change, clue *audit.Clue) time.Time {
	tool := e.options.Tool
	// Helm 3 patches a custom resource without looking at it, so an edit outlives an upgrade:
	// https://github.com/helm/helm/blob/v3.19.0/pkg/kube/client.go#L660
	isBlind := tool == object.Helm && schema.Builtin(e.Ref().APIVersion, e.Ref().Kind) == nil
	// An installer that was told to leave an edit alone applies the running value, and so shares the field.
	isShared := slices.ContainsFunc(e.entries(), func(entry managed.Entry) bool { return entry.IsBy(tool) && entry.Owns(clue.Field) })
	if isBlind || e.entryFor(c) != nil {
		return time.Time{}
	}
	switch {
	case c.New != nil && isShared:
		return time.Time{}
	case clue.Owner == nil && tool == object.Hull: // A reconcile may have left a removed field removed, and nothing shows that.
		return e.options.Deployed.Began
	}
	return audit.ParseTime(managed.LastWrite(e.Running, tool))
}
