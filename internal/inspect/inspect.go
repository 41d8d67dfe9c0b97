// Package inspect holds the workflows that only read a cluster: list, history,
// status and drift. Those that write, in deploy, do their reading with its [Session].
package inspect

import (
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/values/sops"
)

// Inspector reads one cluster. It is safe for concurrent use.
// No error or message of its workflows holds a value that it knows to be secret.
type Inspector struct {
	Client   *kube.Client
	Observer Observer
	// Offer is how the user has named the cluster, for the commands that messages and findings offer.
	Offer offer.Target
	// Trusted lets a chart's values schema refer to files and URLs.
	Trusted bool
	// AllowEnv lets templates read this process's environment.
	AllowEnv bool
	// CachedLists looks for other installers' releases in the server's cache, so that an install
	// costs the same however many came before. One that this misses still owns its objects.
	CachedLists bool
	// Indexes, if set, is shared with other workflows on the same cluster.
	Indexes *Indexes
	// Witness, if set, gets what a gate is to be checked against, for a caller that checks one over many releases.
	Witness func([]drift.Views)
	// KeepsDiscovery goes by what Client has learnt of the cluster's APIs, for many workflows while nothing is written.
	KeepsDiscovery bool
	// Decrypt is for the encrypted files of a source itself. If it is nil, they are refused.
	Decrypt sops.Decrypter
	Secrets SecretAccess
	// ForStack has a revision record all that a later run with [StandInSecrets] needs, even if nothing in it is encrypted.
	ForStack bool
	// ShowSecrets lifts all masks.
	ShowSecrets bool

	// batch is zero for the default limits.
	batch batchLimits
}

// SecretAccess says what templates get of the secrets in the cluster and in records.
type SecretAccess int

const (
	// ReadSecrets is for templates that the user trusts.
	ReadSecrets SecretAccess = iota
	// StandInSecrets gives a stranger's templates stand-ins. Such a render is only for comparing.
	StandInSecrets
	// RefuseSecrets fails a render that looks a secret up, since that render is to be applied.
	RefuseSecrets
)

// Target names a release.
type Target struct {
	Namespace, Name string
	// Search looks in the other namespaces if this one lacks the release.
	Search bool
}

// Observer is told what a workflow is doing, from any goroutine.
type Observer interface {
	Warn(text string)
	Note(text string)
	// Advise tells of something that the user can change. What to type is the Observer's to say.
	Advise(topic Topic, text string)
	// Waiting is called about once a second while objects come up or go, and
	// with no progress when the workflow begins to wait for a lock.
	Waiting(progress ready.Progress)
}

// Silent is an Observer that tells nobody.
type Silent struct{}

// Warn does nothing.
func (Silent) Warn(string) {}

// Note does nothing.
func (Silent) Note(string) {}

// Advise does nothing.
func (Silent) Advise(Topic, string) {}

// Waiting does nothing.
func (Silent) Waiting(ready.Progress) {}

// Topic is what a piece of advice is about.
type Topic int

// The topics.
const (
	// UndeployedOverrides: the overrides in use are those of a revision that failed.
	UndeployedOverrides Topic = iota
	// AbsentNamespace: a dry run is for a namespace that does not exist.
	AbsentNamespace
	// AdditionsStay: a reconcile leaves fields that were added by hand.
	AdditionsStay
	// RewrittenField: admission changes a field that the record knows nothing of.
	RewrittenField
)
