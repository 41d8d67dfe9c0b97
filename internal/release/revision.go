package release

import (
	"strings"
	"time"

	"hull.dev/hull/internal/data/document"
)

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
	// User is who made it, as the cluster knows them. By is only what the client calls itself.
	User   string `json:"user,omitzero"`
	Commit Commit `json:"commit,omitzero"`
	// HooksEnded is when its pre hooks had run, if it has any. It has written none of its own objects before that.
	HooksEnded time.Time `json:"hooksEnded,omitzero"`
	// Reason says why the revision failed or was interrupted.
	Reason string `json:"reason,omitzero"`
	// Logs are those of the containers that made it fail.
	Logs []Log `json:"logs,omitempty"`
	// Undone says that what a failed revision wrote was put back.
	Undone bool `json:"undone,omitzero"`

	Content Blob      `json:"content"`
	Outcome Blob      `json:"outcome,omitzero"`
	Bundle  BundleRef `json:"bundle,omitzero"`

	// Stored is when another installer last wrote its record of the revision, by the server's clock, and
	// StoredVersion the resourceVersion that this gave.
	Stored, StoredVersion string `json:"-"`
}

// mayBeHalfApplied reports whether the revision's run did not succeed, and its writes were not undone.
func (r Revision) mayBeHalfApplied() bool {
	switch r.Status {
	case Pending, Failed, Interrupted:
		return !r.Undone
	}
	return false
}

// Commit is the git commit that a revision's source was taken from.
type Commit struct {
	ID string `json:"id"`
	// Dirty says that the working tree had changes which the commit lacks.
	Dirty bool `json:"dirty,omitzero"`
}

// String abbreviates the commit, and marks a dirty tree as git describe does.
func (c Commit) String() string {
	const digits = 7
	short := c.ID[:min(len(c.ID), digits)]
	if c.Dirty {
		return short + "-dirty"
	}
	return short
}

// Blob names gzipped JSON that is cut into chunks, one to a Secret.
type Blob struct {
	ID     string `json:"id"`
	Chunks int    `json:"chunks"`
	SHA256 string `json:"sha256"`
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

// SameNameAndVersion leaves aside where the two were fetched from.
func (p Package) SameNameAndVersion(other Package) bool {
	return p.Name == other.Name && p.Version == other.Version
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

// Satisfies reports whether a revision of p can stay when next is to be deployed.
// The same package from another address needs no new revision, but a new signer has to be recorded.
func (p Package) Satisfies(next Package) bool {
	newSigner := next.Source.Signer != "" && next.Source.Signer != p.Source.Signer
	p.Source = next.Source
	return !newSigner && p == next
}
