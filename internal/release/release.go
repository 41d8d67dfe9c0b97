// Package release has the types of a release's record, whichever installer keeps it.
// It makes no request: store keeps hull's records, and each other installer has a [Reader].
//
// The JSON of the types in this file is stored in users' clusters. Fields may
// be added; any other change needs a new format version and a migration.
package release

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/values"
)

// Format is the version of the record that this program writes.
const Format = 1

// Release is the head of a record.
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
	Refused *Attempt `json:"refused,omitzero"`

	object.Owner `json:"-"`
	// Target is the namespace of the release's objects, where its installer keeps the record in another.
	Target string `json:"-"`
	// Driver is the program that runs that installer, where the record itself tells.
	Driver Driver `json:"-"`
	// Read fills in the Content and Memory of a record, for the revision that it names. It is nil for hull's own releases.
	Read func(*Record) error `json:"-"`
	// Unreadable is why that installer's record of the newest revision tells nothing.
	Unreadable error `json:"-"`
	// Secret is hull's head as it was read, or zero if there is none yet.
	Secret object.Object `json:"-"`
}

// Marks returns the owner as the release's objects name it.
func (r *Release) Marks() object.Owner {
	owner := r.Owner
	owner.Namespace = cmp.Or(r.Target, r.Namespace)
	return owner
}

// StackOrder is what comes before a release in its stack.
type StackOrder struct {
	// File counts the helmfiles that run before its own.
	File int `json:"file,omitzero"`
	// Needs are the releases that it needs, directly or not, as NAMESPACE/NAME. The namespace is empty where the file names none.
	Needs []string `json:"needs,omitzero"`
}

// Attempt is a run that made no revision.
type Attempt struct {
	By     string    `json:"by,omitzero"`
	Time   time.Time `json:"time"`
	Reason string    `json:"reason"`
}

// ClientSide reports whether Helm applies or applied the release client-side. The
// server then dropped its misplaced fields with a warning, so its chart may have some.
func (r *Release) ClientSide() bool { return (r.Tool.Foreign || r.Adopted > 0) && !r.ServerSide }

// Status is the state of a revision.
type Status string

// At most one revision is Deployed, and only the newest can be Pending.
const (
	Pending     Status = "pending"
	Deployed    Status = "deployed"
	Superseded  Status = "superseded"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
	Uninstalled Status = "uninstalled"
)

// Action is what a run sets out to do.
type Action string

// The actions. The first three are also the phases of hooks.
const (
	Install      Action = "install"
	Upgrade      Action = "upgrade"
	Rollback     Action = "rollback"
	Uninstall    Action = "uninstall"
	Reconcile    Action = "reconcile"
	Test         Action = "test"
	Adopt        Action = "adopt"
	UndoAdoption Action = "undo-adoption"
)

// Revision is one attempt to bring a release to some content.
type Revision struct {
	Number      int       `json:"number"`
	Status      Status    `json:"status"`
	Action      Action    `json:"action"`
	Package     Package   `json:"package"`
	Description string    `json:"description,omitzero"`
	By          string    `json:"by,omitzero"`
	Time        time.Time `json:"time"`
	// Reason says why the revision failed or was interrupted.
	Reason string `json:"reason,omitzero"`
	// Undone says that what a failed revision wrote was put back.
	Undone bool `json:"undone,omitzero"`

	Content Blob `json:"content"`
	Outcome Blob `json:"outcome,omitzero"`

	// Stored is when another installer last wrote its record of the revision, by the server's clock, and
	// StoredVersion the resourceVersion that this gave.
	Stored, StoredVersion string `json:"-"`
}

// Blob names gzipped JSON that is cut into chunks, one to a Secret.
type Blob struct {
	ID     string `json:"id"`
	Chunks int    `json:"chunks"`
	SHA256 string `json:"sha256"`
}

// Lock is held by the one run that may write to a release.
type Lock struct {
	// Token tells one run from another.
	Token  string    `json:"token"`
	Holder string    `json:"holder"`
	Action Action    `json:"action"`
	Since  time.Time `json:"since"`
	// Beat counts up while the holder lives. Others watch it stand still for
	// the lease, by their own clock, so no two clocks are ever compared.
	Beat         int     `json:"beat"`
	LeaseSeconds float64 `json:"leaseSeconds"`
}

func (l Lock) String() string {
	return document.Printable(fmt.Sprintf("%s (%s, since %s)", l.Holder, l.Action, l.Since.Format(time.RFC3339)))
}

// Package names what a revision was rendered from.
type Package struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	AppVersion string `json:"appVersion,omitzero"`
	// Chart tells a Helm chart from a hull package.
	Chart bool `json:"chart,omitzero"`
	// Manifests says that it is neither, but plain manifests or a kustomization.
	Manifests bool `json:"manifests,omitzero"`
	// Source is zero for a package that was read from this machine, and not verified.
	Source Origin `json:"source,omitzero"`
}

// Origin is where a package was fetched from.
type Origin struct {
	Address string `json:"address"`
	// Digest is that of an OCI manifest or of an archive, or a commit.
	Digest string `json:"digest"`
	// Signer is set only if a signature was checked.
	Signer string `json:"signer,omitzero"`
}

func (o Origin) String() string {
	text := strings.TrimSpace(o.Address + " " + o.Digest)
	if o.Signer != "" {
		text += ", signed by " + o.Signer
	}
	return document.Printable(text)
}

// StandsFor reports whether a revision of p can stay where next is asked for. The same files from elsewhere
// make no revision; a new signer does.
func (p Package) StandsFor(next Package) bool {
	signed := next.Source.Signer == "" || next.Source.Signer == p.Source.Signer
	p.Source = next.Source
	return signed && p == next
}

// Content is what a revision is to apply. It is stored before the first write.
type Content struct {
	Objects []object.Object `json:"objects"`
	CRDs    []object.Object `json:"crds,omitzero"`
	Hooks   []Hook          `json:"hooks,omitzero"`
	Tests   []Hook          `json:"tests,omitzero"`
	Notes   string          `json:"notes,omitzero"`

	Inputs Inputs `json:"inputs"`
	// Given is the overrides folded into one tree.
	Given *document.Node `json:"given,omitzero"`
	// Values are the merged values that the templates saw.
	Values *document.Node `json:"values,omitzero"`
	// Generated holds the results of random functions, for later renders to replay.
	Generated map[string]*document.Node `json:"generated,omitzero"`
	// Probes are a chart's objects that have random parts, rendered with chance fixed.
	// A later render is compared with them, to find an input that changed behind a salt.
	Probes  []object.Object `json:"probes,omitzero"`
	Secrecy Secrecy         `json:"secrecy,omitzero"`

	// Holdings is every object that may be the release's once this revision has
	// begun: its own, its hooks', and all that earlier revisions left. So the
	// newest revision alone says what may need pruning.
	Holdings []Holding `json:"holdings"`
}

// Lists returns each list of objects, for a caller that edits them in place.
func (c *Content) Lists() [][]object.Object {
	lists := [][]object.Object{c.CRDs, c.Objects}
	for _, hook := range slices.Concat(c.Hooks, c.Tests) {
		lists = append(lists, hook.Objects)
	}
	return lists
}

// HookObjects returns the objects of the hooks and the tests.
func (c *Content) HookObjects() []object.Object {
	var objects []object.Object
	for _, hook := range slices.Concat(c.Hooks, c.Tests) {
		objects = append(objects, hook.Objects...)
	}
	return objects
}

// AllObjects returns the objects, and then those of the hooks and the tests.
func (c *Content) AllObjects() []object.Object { return slices.Concat(c.Objects, c.HookObjects()) }

// Inputs are what a render depends on, besides the package and the cluster.
type Inputs struct {
	Overrides   []values.Override `json:"overrides,omitzero"`
	Profile     string            `json:"profile,omitzero"`
	Environment string            `json:"environment,omitzero"`
	Patches     []Patch           `json:"patches,omitzero"`
	// Encrypted are the files that a helmfile has decrypted for the overrides and the patches.
	Encrypted []EncryptedFile `json:"encrypted,omitzero"`
	// PostRenderer is the program that the objects went through. It is only named: hull runs none that it is not given.
	PostRenderer string `json:"postRenderer,omitzero"`
	// Revision and IsUpgrade are as the templates saw them. A rollback keeps its target's.
	Revision  int  `json:"revision"`
	IsUpgrade bool `json:"isUpgrade,omitzero"`
}

// Patch is a file of patches, as the user gave it.
type Patch struct {
	File    string `json:"file"`
	Content string `json:"content"`
	// Helmfile says that it comes from one. As under helmfile, the list items that it names then move to the front.
	Helmfile bool `json:"helmfile,omitzero"`
	// Secrets are texts in it that came from an encrypted file.
	Secrets []string        `json:"secrets,omitzero"`
	StandIn *values.StandIn `json:"standIn,omitzero"`
}

// Secrets returns the texts that came from encrypted files.
func (in Inputs) Secrets() []string {
	secrets := values.SecretsOf(in.Overrides)
	for _, patch := range in.Patches {
		secrets = append(secrets, patch.Secrets...)
	}
	return secrets
}

// Hook is a set of objects that is created at some phases of a release, or by `hull test`.
type Hook struct {
	Name           string          `json:"name"`
	Phases         []string        `json:"phases,omitzero"`
	Weight         int             `json:"weight,omitzero"`
	DeletePolicies []string        `json:"deletePolicies,omitzero"`
	TimeoutSeconds float64         `json:"timeoutSeconds,omitzero"`
	Objects        []object.Object `json:"objects"`
}

// Holding is an object that a release may have in the cluster.
type Holding struct {
	object.Ref
	// Hook marks what a hook or a test creates. It stays until the release is uninstalled.
	Hook bool `json:"hook,omitzero"`
	// Borrowed marks an object that was there before, and that no deployed
	// revision has had yet. hull did not create it, and does not delete it.
	Borrowed bool `json:"borrowed,omitzero"`
	// KeptFor are the claims that a Secret left the package with. It stays while one of them does.
	KeptFor []object.Ref `json:"keptFor,omitzero"`
}

// Outcome is what a run that came to its end left in the cluster.
type Outcome struct {
	// Accepted is the accepted form of each object of a deployed revision.
	Accepted []object.Object `json:"accepted,omitzero"`
	// Holdings replaces those of the Content, now that the rest are known to be gone.
	Holdings []Holding `json:"holdings"`
}

// Find returns the revision with that number, or nil.
func (r *Release) Find(number int) *Revision {
	return r.last(func(rev Revision) bool { return rev.Number == number })
}

// Deployed returns the revision that is the release's state, or nil.
func (r *Release) Deployed() *Revision {
	return r.last(func(rev Revision) bool { return rev.Status == Deployed })
}

// Newest returns the last revision, whatever became of it, or nil.
func (r *Release) Newest() *Revision { return r.last(func(Revision) bool { return true }) }

// Current returns the revision that best describes the cluster: the newest,
// unless that was undone. It is nil if there is none.
func (r *Release) Current() *Revision {
	if deployed := r.Deployed(); deployed != nil && r.Newest().Undone {
		return deployed
	}
	return r.Newest()
}

// Previous returns the revision that was deployed before the present one, or nil.
func (r *Release) Previous() *Revision {
	return r.last(func(rev Revision) bool { return rev.Status == Superseded })
}

func (r *Release) last(matches func(Revision) bool) *Revision {
	for i, rev := range slices.Backward(r.Revisions) {
		if matches(rev) {
			return &r.Revisions[i]
		}
	}
	return nil
}

// Unsettled reports whether the last run may have left its work half done.
func (r *Release) Unsettled() bool {
	newest := r.Newest()
	return r.Uninstalling || newest != nil && !newest.Undone && slices.Contains(unfinished, newest.Status)
}

// Attempts returns the revisions after the deployed one whose writes may still be there.
func (r *Release) Attempts() []Revision {
	deployed := r.Deployed()
	return slices.DeleteFunc(slices.Clone(r.Revisions), func(rev Revision) bool {
		return deployed == nil || rev.Number <= deployed.Number || rev.Undone || !slices.Contains(unfinished, rev.Status)
	})
}

var unfinished = []Status{Pending, Failed, Interrupted}

// UpgradeCameToNothing reports whether the last attempt was an upgrade that was undone, or refused before it wrote anything.
func (r *Release) UpgradeCameToNothing() bool {
	if r.Deployed() == nil || r.Unsettled() {
		return false
	}
	return r.Refused != nil || r.Newest().Undone && r.Newest().Action == Upgrade
}

// NextNumber returns the number for a new revision.
func (r *Release) NextNumber() int {
	if newest := r.Newest(); newest != nil {
		return newest.Number + 1
	}
	return 1
}

// MaxHistory keeps the head far below the size limit of a Secret.
const MaxHistory = 250

// Append adds a revision, and drops the oldest beyond limit.
func (r *Release) Append(rev Revision, limit int) {
	r.Uninstalling, r.Refused = false, nil
	r.Revisions = append(r.Revisions, rev)
	r.Trim(HistoryLimit(limit))
}

// HistoryLimit returns how many revisions stay where the user asks for limit, or for none with 0.
func HistoryLimit(limit int) int {
	if limit <= 0 {
		return MaxHistory
	}
	return min(limit, MaxHistory)
}

// Trim drops the oldest revisions until count are left. The deployed one and the newest always stay.
func (r *Release) Trim(count int) {
	surplus, newest := len(r.Revisions)-count, r.NextNumber()-1
	r.Revisions = slices.DeleteFunc(r.Revisions, func(old Revision) bool {
		if old.Status == Deployed || old.Number == newest {
			return false
		}
		surplus--
		return surplus >= 0
	})
}

// CheckName refuses a name that no release can have.
func CheckName(name string) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 || len(name) > validation.LabelValueMaxLength {
		return fmt.Errorf("%q cannot name a release: use at most 63 lower-case letters, digits and dashes, with no dash at either end", name)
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
