package timeline

import (
	"cmp"
	"slices"
	"time"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/audit"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/managed"
)

// Members is the little that is kept of the objects of a release or a group.
type Members struct {
	objects []member
	// masker knows the release's secrets, for the paths in an audit log.
	masker *mask.Masker
}

type member struct {
	object.Ref
	// applied is when the installer last changed it, and created when it was created.
	applied, created time.Time
}

// MembersOf keeps the masker, which may be nil if there is no audit log.
func MembersOf(views []drift.Views, tool object.Tool, m *mask.Masker) Members {
	members := Members{masker: m}
	for _, v := range views {
		if !v.Unapplied {
			applied, created := managed.LastWrite(v.Running, tool), v.Running.Created()
			members.objects = append(members.objects, member{v.Ref(), audit.ParseTime(applied), audit.ParseTime(created)})
		}
	}
	slices.SortFunc(members.objects, func(a, b member) int { return a.ID().Compare(b.ID()) })
	return members
}

// editsOf returns the edits that stand. The fields that one author changed in an object at one time are one entry.
func editsOf(r drift.Release) (entries []Entry) {
	for _, found := range r.Edits() {
		by := *cmp.Or(found.ChangedBy, &drift.Author{})
		e := newEntry(Edit, r.Owner(), "edit", audit.ParseTime(by.Time))
		by.Time = ""
		e.Object, e.By, e.Outcome = found.Ref, by, Stands
		if found.Path == "" {
			e.Detail = found.Detail
			if found.Clue != nil {
				e.Action = string(audit.Delete)
			}
			entries = append(entries, e)
			continue
		}
		i := slices.IndexFunc(entries, func(other Entry) bool {
			isSameWrite := other.Time.Equal(e.Time) && other.By.Name() == by.Name()
			return isSameWrite && other.Object == e.Object
		})
		if i < 0 {
			i, entries = len(entries), append(entries, e)
		}
		entries[i].Fields = append(entries[i].Fields, Field{found.Path, found.State, found.Running, found.Masked, found.Detail})
	}
	return entries
}

// creationsOf returns an entry for each object that a person has created, and that no tool applies.
func creationsOf(unmanaged []drift.Unmanaged) (entries []Entry) {
	for _, u := range unmanaged {
		isPerson := u.User != nil && u.User.IsPerson(u.CreatedBy)
		if isPerson || managed.IsHuman(u.CreatedBy) {
			e := newEntry(Edit, object.Owner{Namespace: u.Namespace}, string(audit.Create), audit.ParseTime(u.Created))
			e.Object, e.Outcome, e.By = u.Ref, Stands, drift.Author{Manager: u.CreatedBy, Attribution: u.Attribution}
			entries = append(entries, e)
		}
	}
	return entries
}

// applies returns the last apply of each object, for a tool that keeps no history.
func (m Members) applies(owner object.Owner, finder *audit.Finder) (entries []Entry) {
	if owner.Tool != object.Kubectl && owner.Tool != object.Flux {
		return nil
	}
	for _, o := range m.objects {
		if o.applied.IsZero() {
			continue
		}
		e := newEntry(Apply, owner, "apply", o.applied)
		e.Object, e.By.Manager = o.Ref, owner.Tool.Title
		if finder != nil && owner.Tool == object.Kubectl {
			writes := slices.DeleteFunc(finder.Writes(o.ID()), func(w audit.Write) bool { return !o.isLastApply(w) })
			e.By.Attribution = audit.Match{Writes: writes}.Attribution()
		}
		entries = append(entries, e)
	}
	return entries
}

// isLastApply is for an object of kubectl's.
func (o member) isLastApply(w audit.Write) bool {
	isServerSide := w.Manager == object.Kubectl.Name && w.Subresource == ""
	isApply := isServerSide || w.IsInstallers(object.Kubectl)
	return isApply && w.IsAt(o.applied)
}
