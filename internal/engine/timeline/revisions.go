package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/audit"
	"hull.dev/hull/internal/engine/envdiff"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
)

const helmRecordPrefix = "sh.helm.release.v1."

// Loader returns the content of a revision, and teaches the masker its secrets. It returns nil if that cannot be read.
type Loader func(release.Revision) *release.Content

// Revisions returns an entry for each of a release's runs since a time. It loads those revisions, and the ones that they replaced.
func Revisions(head *release.Release, since time.Time, load Loader, m *mask.Masker) (entries []Entry) {
	for i, revision := range head.Revisions {
		if !revision.Time.Before(since) {
			entries = append(entries, revisionEntry(head, replacedBy(revision, head.Revisions[:i]), revision, load, m))
		}
		// Helm makes no revision of an uninstall, but marks the last one.
		if head.Tool == object.Helm && revision.Status == release.Uninstalled {
			e := newEntry(Revision, head.Owner, string(release.Uninstall), audit.ParseTime(revision.Stored))
			e.Outcome, e.By.Manager = Succeeded, revision.By
			entries = append(entries, e)
		}
	}
	if refused := head.Refused; refused != nil {
		e := newEntry(Revision, head.Owner, string(release.Upgrade), refused.Time)
		e.Outcome, e.Client, e.Detail = Refused, refused.By, m.Text(refused.Reason)
		entries = append(entries, e)
	}
	return entries
}

// replacedBy returns the earlier revision to compare one with, or nil. That is the last that succeeded, since a failure
// may have written nothing. But a rollback is made to take back what a failure has written.
func replacedBy(revision release.Revision, earlier []release.Revision) *release.Revision {
	for _, r := range slices.Backward(earlier) {
		isTakenBack := revision.Action == release.Rollback && !r.Undone
		if isTakenBack || outcomeOf(r) == Succeeded {
			return &r
		}
	}
	return nil
}

func revisionEntry(head *release.Release, before *release.Revision, revision release.Revision, load Loader, m *mask.Masker) Entry {
	e := newEntry(Revision, head.Owner, string(revision.Action), revision.Time)
	e.Revision, e.Package, e.Commit, e.Outcome = revision.Number, revision.Package, revision.Commit, outcomeOf(revision)
	if revision.User != "" {
		e.By.User = &audit.User{Name: revision.User}
	}
	e.Client = revision.By
	if revision.By == object.Helm.Name {
		e.By.Manager, e.Client = revision.By, ""
		name := fmt.Sprintf("%s%s.v%d", helmRecordPrefix, head.Name, revision.Number)
		for _, kind := range []object.GroupKind{object.Secret, object.ConfigMap} {
			e.record = append(e.record, object.ID{GroupKind: kind, Namespace: head.Namespace, Name: name})
		}
	}
	if revision.Action == release.Uninstall {
		return e
	}

	var remarks []string
	old, content := &release.Content{}, load(revision)
	isUpdate := before != nil && before.Status != release.Uninstalled
	if isUpdate {
		old = load(*before)
		if !before.Package.SameNameAndVersion(e.Package) {
			e.Previous = before.Package
		}
	} else if before == nil && revision.Action != release.Install {
		remarks = append(remarks, "no earlier revision that succeeded is on record, so all its images are listed")
	}
	if old == nil || content == nil {
		remarks = []string{"its images are not known, since a record cannot be read"}
	} else {
		e.Images = plan.ImagesBetween(old.Objects, content.Objects, m)
		if isUpdate {
			e.Values = envdiff.ChangedValues(old, content, m)
		}
	}
	if remark := remarkOn(revision, e.Outcome); remark != "" {
		remarks = slices.Insert(remarks, 0, m.Text(remark))
	}
	e.Detail = strings.Join(remarks, "; ")
	return e
}

func outcomeOf(r release.Revision) Outcome {
	// Helm marks a failed install as superseded once an upgrade succeeds, and only the description still tells.
	hadFailed := r.By == object.Helm.Name && strings.Contains(r.Description, `" failed: `)
	switch {
	case r.Undone:
		return Undone
	case r.Status == release.Failed, hadFailed:
		return Failed
	case r.Status == release.Pending:
		return Pending
	case r.Status == release.Interrupted:
		return Interrupted
	}
	return Succeeded
}

// remarkOn returns why a revision failed, or its description. Those that Helm fills in only repeat the outcome.
func remarkOn(r release.Revision, outcome Outcome) string {
	isRoutine := slices.Contains([]string{"Install complete", "Upgrade complete", "Uninstallation complete"}, r.Description)
	if isRoutine && outcome == Succeeded {
		return ""
	}
	return strings.Join(strings.Fields(cmp.Or(r.Reason, r.Description)), " ")
}

// withHelmsUser names whoever created Helm's record of a revision.
func withHelmsUser(e Entry, finder audit.Finder) Entry {
	for _, id := range e.record {
		// The revision's time is by the client's clock, so it only tells this record from those of another release of the name.
		const skew = time.Minute
		creations := slices.DeleteFunc(finder.Writes(id), func(w audit.Write) bool {
			return w.Verb != audit.Create || w.Completed.Sub(e.Time).Abs() > skew
		})
		if len(creations) > 0 {
			e.By.Attribution = audit.Match{Writes: creations}.Attribution()
		}
	}
	return e
}
