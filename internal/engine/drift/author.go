package drift

import (
	"slices"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/audit"
)

// Author is the field manager that last wrote a field and, given an audit log, the person. Its JSON is a public format.
type Author struct {
	Manager string `json:"manager,omitempty"`
	Time    string `json:"time,omitempty"`
	audit.Attribution
}

// Name is the person and the manager, as far as they are known: "USER with kubectl-edit", or "kubectl-edit".
func (a Author) Name() string {
	who := a.Who()
	switch {
	case who == "" || a.Manager == "":
		return who + a.Manager
	case a.User == nil:
		return who + ", with " + a.Manager
	}
	return who + " with " + a.Manager
}

// attribute returns the author with what an audit log adds. It does not change the one that it is given, which may be nil.
func attribute(by *Author, clue *audit.Clue, finder audit.Finder) *Author {
	if clue == nil {
		return by
	}
	match := finder.Match(*clue)
	if len(match.Writes) == 0 {
		return by
	}
	var named Author
	if by != nil {
		named = *by
	}
	named.Attribution = match.Attribution()
	last := match.Writes[len(match.Writes)-1]
	isOtherManager := func(w audit.Write) bool { return w.Manager != last.Manager }
	switch {
	case slices.ContainsFunc(match.Writes, isOtherManager):
		named.Manager = ""
	case clue.Owner == nil || named.Manager == "":
		named.Manager = last.Manager
	}
	// The time in managedFields is that of the manager's last write to any field, so the log's is better.
	if len(match.Writes) == 1 || named.Time == "" {
		named.Time = last.Completed.Format(time.RFC3339)
	}
	return &named
}

// Attributed returns a copy of the findings, with the people that an audit log names.
func (f Findings) Attributed(finder audit.Finder) Findings {
	f.Resources, f.Additions = slices.Clone(f.Resources), slices.Clone(f.Additions)
	for i := range f.Resources {
		r := &f.Resources[i]
		r.ChangedBy = attribute(r.ChangedBy, r.clue, finder)
		r.Fields = slices.Clone(r.Fields)
		for j, field := range r.Fields {
			r.Fields[j].ChangedBy = attribute(field.ChangedBy, field.clue, finder)
		}
	}
	for i, a := range f.Additions {
		f.Additions[i].ChangedBy = attribute(a.ChangedBy, a.clue, finder)
	}
	f.Accepted = slices.Clone(f.Accepted)
	for i, a := range f.Accepted {
		f.Accepted[i].ChangedBy = attribute(a.ChangedBy, a.clue, finder)
	}
	return f
}

// Attributed returns a copy of the report, with the people that an audit log names.
func (r Report) Attributed(finder audit.Finder) Report {
	r.Releases, r.Unmanaged = slices.Clone(r.Releases), slices.Clone(r.Unmanaged)
	for i, release := range r.Releases {
		r.Releases[i].Findings = release.Attributed(finder)
	}
	for i, u := range r.Unmanaged {
		r.Unmanaged[i].Attribution = finder.Match(*clueOfCreation(u.ID(), u.Created)).Attribution()
	}
	return r
}

// Edits returns the findings that someone has made in the cluster, accepted or not.
func (f Findings) Edits() []Finding {
	edits := f.Flat()
	for _, a := range f.Accepted {
		edits = append(edits, a.flat())
	}
	return slices.DeleteFunc(edits, func(one Finding) bool {
		return one.Clue == nil && one.Class != ClassAdded
	})
}

// Clues returns those of all the report's edits, and of the objects that no tool applied.
func (r Report) Clues() (clues []*audit.Clue) {
	for _, release := range r.Releases {
		for _, edit := range release.Edits() {
			if edit.Clue != nil {
				clues = append(clues, edit.Clue)
			}
		}
	}
	for _, u := range r.Unmanaged {
		clues = append(clues, clueOfCreation(u.ID(), u.Created))
	}
	return clues
}

// EditedObjects returns those whose writes an audit log needs to have, to name the people behind the report's findings.
func (r Report) EditedObjects() (ids []object.ID) {
	for _, clue := range r.Clues() {
		ids = append(ids, clue.Object)
	}
	return ids
}

// Unattributed counts the edits for which no person is named.
func (r Report) Unattributed() (count int) {
	for _, release := range r.Releases {
		for _, edit := range release.Edits() {
			if edit.ChangedBy == nil || edit.ChangedBy.Who() == "" {
				count++
			}
		}
	}
	return count
}
