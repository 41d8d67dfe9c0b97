// Package timeline puts what a cluster remembers of its changes in order. It makes no requests.
//
// The entries come from the releases' records (revisions.go), from Argo CD's Applications (syncs.go),
// from the edits that drift has found (edits.go), and from the writes in an audit log (requests.go).
package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/audit"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/markup"
)

// Timeline is what has changed since some time. Its JSON is a public format.
type Timeline struct {
	Since time.Time `json:"since"`
	// Entries has the oldest first. Untimed are the edits that stand, and of which nobody noted when they were made.
	Entries []Entry `json:"entries"`
	Untimed []Entry `json:"untimed"`
	// OlderEdits counts the edits that stand, and were made before Since.
	OlderEdits int `json:"olderEdits"`
	// AuditLog is nil without one.
	AuditLog *audit.Span `json:"auditLog,omitzero"`
	// Limits say what cannot be known, and Unreadable what could not be read.
	Limits     []string `json:"limits"`
	Unreadable []string `json:"unreadable"`
}

// Type is where an entry comes from.
type Type string

// The types, in the order that they have within one second.
const (
	// Revision is an install, an upgrade, a rollback or an uninstall.
	Revision Type = "revision"
	// Sync is one of Argo CD's.
	Sync Type = "sync"
	// Apply is the last write of kubectl apply or Flux to an object. They keep no history.
	Apply Type = "apply"
	// Edit is a change by hand that still stands.
	Edit Type = "edit"
	// Request is a write in the audit log that is not known to be behind an Edit.
	Request Type = "request"
)

// Outcome is what became of an entry.
type Outcome string

// The outcomes of a Revision or a Sync.
const (
	Succeeded   Outcome = "succeeded"
	Failed      Outcome = "failed"
	Undone      Outcome = "failed and undone"
	Refused     Outcome = "refused"
	Interrupted Outcome = "interrupted"
	Pending     Outcome = "pending"
)

// The outcomes of an Edit or a Request.
const (
	Stands   Outcome = "stands"
	MayStand Outcome = "may stand"
	NoDrift  Outcome = "no drift remains"
)

// Entry is one change. Its secrets are masked.
type Entry struct {
	Time      time.Time `json:"time,omitzero"`
	Type      Type      `json:"type"`
	Namespace string    `json:"namespace"`
	// Release is empty for an object that no tool applied.
	Release   string `json:"release"`
	ManagedBy string `json:"managedBy,omitempty"`
	// Action is a word such as upgrade, edit or delete.
	Action  string       `json:"action"`
	Outcome Outcome      `json:"outcome,omitempty"`
	By      drift.Author `json:"by,omitzero"`
	// Client is what the hull that made a revision calls itself: USER@HOST, or the HullRelease.
	Client string `json:"client,omitempty"`
	// Detail is a remark in words, such as why it failed.
	Detail string `json:"detail,omitempty"`

	Revision int `json:"revision,omitzero"`
	// Previous is the package before it, if that was another.
	Package  release.Package `json:"package,omitzero"`
	Previous release.Package `json:"previous,omitzero"`
	Commit   release.Commit  `json:"commit,omitzero"`
	Images   []plan.Image    `json:"images,omitempty"`
	// Values are the paths of the given values that changed, or of the settings in a Sync's source.
	Values []string `json:"values,omitempty"`
	// Sources are the commits or the chart versions that a Sync deployed.
	Sources []string `json:"sources,omitempty"`

	Object object.Ref `json:"object,omitzero"`
	Fields []Field    `json:"fields,omitempty"`

	// record is where Helm stored the revision. Whoever created that ran Helm.
	record []object.ID
}

// Field is one that was edited. That of a Request has only a path.
type Field struct {
	Path    string         `json:"path"`
	State   *document.Node `json:"state,omitzero"`
	Running *document.Node `json:"running,omitzero"`
	Masked  bool           `json:"masked,omitzero"`
	Detail  string         `json:"detail,omitempty"`
}

func newEntry(t Type, owner object.Owner, action string, at time.Time) Entry {
	return Entry{Time: at.UTC(), Type: t, Namespace: owner.Namespace, Release: owner.Name, ManagedBy: owner.Tool.Name, Action: action}
}

// Material is all that was read of a cluster.
type Material struct {
	// Deploys are the entries of types Revision and Sync.
	Deploys []Entry
	// Applications are those that the syncs are of.
	Applications []object.Ref
	Drift        drift.Report
	// Members has the objects of each release and group in Drift.
	Members map[object.Owner]Members
	// CoversAll says that it is of a namespace or a cluster, so that a write to any other object is a change too.
	CoversAll bool
}

// Objects returns those whose writes an audit log needs to have.
func (m Material) Objects() []object.ID {
	ids := m.Drift.EditedObjects()
	for _, members := range m.Members {
		for _, member := range members.objects {
			ids = append(ids, member.ID())
		}
	}
	for _, app := range m.Applications {
		ids = append(ids, app.ID())
	}
	for _, e := range m.Deploys {
		ids = append(ids, e.record...)
	}
	return ids
}

// Since returns the timeline from a time on. The finder is nil without an audit log.
func (m Material) Since(since time.Time, finder *audit.Finder) Timeline {
	t := Timeline{Since: since.UTC(), Entries: []Entry{}, Untimed: []Entry{}, Limits: limits(finder != nil), Unreadable: []string{}}
	if len(m.Applications) > 0 {
		t.Limits = append(t.Limits, "Argo CD forgets a sync that failed, or was of only some objects, at its next sync.")
	}
	all := slices.Clone(m.Deploys)
	found := m.Drift
	if finder != nil {
		t.AuditLog = new(finder.Log.Span())
		t.Limits = append(t.Limits, limitsOfLog(*t.AuditLog, since)...)
		found = found.Attributed(*finder)
		for i, e := range all {
			all[i] = withHelmsUser(e, *finder)
		}
		requests, leftOut := m.requests(*finder, since)
		all = append(all, requests...)
		if leftOut > 0 {
			t.Limits = append(t.Limits, fmt.Sprintf("Only the newest %d requests are listed, and %d are left out.", len(requests), leftOut))
		}
	}
	for _, r := range found.Releases {
		all = append(all, editsOf(r)...)
		all = append(all, m.Members[r.Owner()].applies(r.Owner(), finder)...)
		t.Unreadable = append(t.Unreadable, unreadableIn(r)...)
	}
	if c := found.Coverage; c != nil {
		t.Limits = append(t.Limits, c.Limits...)
		t.Unreadable = append(t.Unreadable, c.Unreadable...)
	}

	for _, e := range append(all, creationsOf(found.Unmanaged)...) {
		switch {
		case e.Time.IsZero():
			t.Untimed = append(t.Untimed, e)
		case !e.Time.Before(since):
			t.Entries = append(t.Entries, e)
		case e.Type == Edit && e.Release != "":
			t.OlderEdits++
		}
	}
	slices.SortStableFunc(t.Entries, inOrder)
	return t
}

// rank orders the types within a second. An Edit and a Request have finer times to go by.
var rank = map[Type]int{Revision: 0, Sync: 1, Apply: 2, Edit: 3, Request: 3}

// inOrder goes by whole seconds, which are all that a record has.
func inOrder(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Time.Unix(), b.Time.Unix()), cmp.Compare(rank[a.Type], rank[b.Type]), a.Time.Compare(b.Time),
		cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Release, b.Release))
}

func limits(hasAuditLog bool) []string {
	const history = "An uninstall, an earlier upgrade that was refused, and what is past a history's limit leave no revision."
	if hasAuditLog {
		return []string{history}
	}
	return []string{
		"An edit has the time of its manager's last write to that object, and may be older.",
		"Without an audit log, an edit names a program and no person, and one that was undone leaves no trace.",
		history,
	}
}

func limitsOfLog(span audit.Span, since time.Time) []string {
	limits := []string{span.String()}
	if span.From.After(since) {
		limits = append(limits, "Before that, an edit names no person, may be older than shown, and if undone leaves no trace.")
	}
	return limits
}

func unreadableIn(r drift.Release) (reasons []string) {
	for _, resource := range r.Resources {
		if resource.Status == drift.Unknown {
			reasons = append(reasons, fmt.Sprintf("%s of %s: %s", resource.Ref, r.Name, resource.Reason))
		}
	}
	if r.OutdatedBy != nil {
		const why = "the edits of %s of the release %s, since its record is outdated: %s"
		reasons = append(reasons, fmt.Sprintf(why, markup.Count(len(r.OutdatedBy.Objects), "object"), r.Name, r.OutdatedBy))
	}
	if r.PodsUnchecked != "" {
		reasons = append(reasons, fmt.Sprintf("the pods of %s: %s", r.Name, r.PodsUnchecked))
	}
	return reasons
}
