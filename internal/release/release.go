// Package release has the types of a release's record, whichever installer keeps it.
//
// A record has a small head, the [Release], which lists the revisions and holds the lock. Each [Revision] names
// up to three blobs: its [Content], stored before the first write, and its [Outcome] and [Bundle], stored after
// the last. A [Record] is one revision with the first two read.
//
// The package makes no request. release/store keeps hull's records, and each other [Installer] has a [Reader].
//
// The JSON of Release, Content, Outcome and Bundle, and of all types inside them, is stored in users'
// clusters. Fields may be added; any other change needs a new [Format] and a migration.
package release

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Format is the version of the record that this program writes.
const Format = 1

// Release is the head of a record: all of it but the content of the revisions.
type Release struct {
	Format int   `json:"format"`
	Lock   *Lock `json:"lock,omitzero"`
	// Revisions ascend by number.
	Revisions []Revision `json:"revisions"`
	// Uninstalling says that an uninstall has run its pre-delete hooks and begun to delete.
	Uninstalling bool `json:"uninstalling,omitzero"`
	// Adopted is the last revision that was taken over from Helm, or 0.
	Adopted int `json:"adopted,omitzero"`
	// ServerSide says that Helm made that revision by server-side apply.
	ServerSide bool `json:"serverSide,omitzero"`
	// Labels are the user's, to select releases by.
	Labels map[string]string `json:"labels,omitzero"`
	// Order is the release's place in its stack, if that has a name.
	Order StackOrder `json:"order,omitzero"`
	// Refused is an upgrade since the newest revision that failed before its first write.
	Refused *RefusedUpgrade `json:"refused,omitzero"`
	// Overwrites are the values that hull has written over, and that a container may still hold.
	Overwrites []Overwrite `json:"overwrites,omitzero"`

	// The rest is not stored, but filled in by whoever reads the record.

	object.Owner `json:"-"`
	// Target is the namespace of the release's objects, where its installer keeps the record in another.
	Target string `json:"-"`
	// Driver is the program that runs that installer, where the record itself tells.
	Driver Driver `json:"-"`
	// Read fills in the Content and Memory of a record, for the revision that it names. It is nil for hull's own releases.
	Read func(*Record) error `json:"-"`
	// Unreadable is why that installer's record of the newest revision cannot be read, or nil.
	Unreadable error `json:"-"`
	// Secret is hull's head as it was read, or zero if there is none yet.
	Secret object.Object `json:"-"`
}

// Marks returns the owner as the annotations of the release's objects name it.
func (r *Release) Marks() object.Owner {
	owner := r.Owner
	owner.Namespace = cmp.Or(r.Target, r.Namespace)
	return owner
}

// Lock is held by the one run that may write to a release.
type Lock struct {
	// Token tells one run from another.
	Token  string    `json:"token"`
	Holder string    `json:"holder"`
	Action Action    `json:"action"`
	Since  time.Time `json:"since"`
	// Beat counts up while the holder is alive. Others take the holder for dead once it has
	// not changed for the length of the lease, by their own clock, so no two clocks are ever compared.
	Beat         int     `json:"beat"`
	LeaseSeconds float64 `json:"leaseSeconds"`
}

func (l Lock) String() string {
	return document.Printable(fmt.Sprintf("%s (%s, since %s)", l.Holder, l.Action, l.Since.Format(time.RFC3339)))
}

// StackOrder says what comes before a release in its stack. It orders the uninstall once the helmfile no longer has the release.
type StackOrder struct {
	// File counts the helmfiles that run before its own.
	File int `json:"file,omitzero"`
	// Needs are the releases that it needs, directly or not, as NAMESPACE/NAME. The namespace is empty where the file names none.
	Needs []string `json:"needs,omitzero"`
}

// RefusedUpgrade is an upgrade that failed before its first write, and so made no revision.
type RefusedUpgrade struct {
	By     string    `json:"by,omitzero"`
	Time   time.Time `json:"time"`
	Reason string    `json:"reason"`
}

// ClientSide reports whether the release's objects may have been applied client-side, as Helm 3 and kubectl do.
// The server then dropped their misplaced fields with a warning, so the manifests may have some.
func (r *Release) ClientSide() bool {
	if r.Tool.Recordless {
		return true
	}
	fromHelm := r.Tool == object.Helm || r.Adopted > 0
	return fromHelm && !r.ServerSide
}

// CheckName refuses a name that no release can have. It goes into the names of Secrets, and into labels.
func CheckName(name string) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 || len(name) > validation.LabelValueMaxLength {
		const rule = "use at most 63 lower-case letters, digits and dashes, with no dash at either end"
		return fmt.Errorf("%q cannot name a release: %s", name, rule)
	}
	return nil
}

// Relabel returns the release's labels with others laid over them. As in Helm, the value null removes one.
func (r *Release) Relabel(labels map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, r.Labels)
	maps.Copy(merged, labels)
	maps.DeleteFunc(merged, func(_, value string) bool { return value == "null" })
	if len(merged) == 0 {
		return nil
	}
	return merged
}

// Stored reports whether the release has a head, even one with no revisions.
func (r *Release) Stored() bool { return r.Secret.Exists() }
