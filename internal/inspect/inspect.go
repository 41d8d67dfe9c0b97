// Package inspect holds the workflows that only read a cluster: list, history, status and drift.
//
// A caller fills in an [Inspector], and calls one of its methods. Each runs in a [Session], which finds a release's
// record whichever installer keeps it, renders its package, and reads its running objects. For drift, those three
// views of each object make a [Comparison], which engine/drift turns into findings. On the way the session's masker
// learns every secret that passes by, so that no message or finding shows one.
//
// The workflows that write, in deploy, do their reading with the same Session.
package inspect

import (
	"context"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values/sops"
)

// Inspector reads one cluster. It is safe for concurrent use.
// No error or message of its workflows holds a value that it knows to be secret.
type Inspector struct {
	Client   *kube.Client
	Observer Observer
	// Offer is how the user has named the cluster, for the commands that messages and findings offer.
	Offer offer.Target
	// Health has the user's own rules for when an object is ready.
	Health ready.Rules

	// Trusted lets a chart's values schema refer to files and URLs.
	Trusted bool
	// AllowEnv lets templates read this process's environment.
	AllowEnv bool
	// Decrypt is for the encrypted files of a source itself. If it is nil, they are refused.
	Decrypt sops.Decrypter
	Secrets SecretAccess
	// OpenRecorded fetches a package from the source that a record names. It may be nil, and only a Trusted run calls it.
	OpenRecorded func(context.Context, release.Package) (source.Source, error)
	// ForStack makes a revision record all that a later run with [StandInSecrets] needs, even if nothing in it is encrypted.
	ForStack bool
	// ShowSecrets turns all masking off.
	ShowSecrets bool

	// The rest is for callers that run many workflows on one cluster.

	// CachedLists looks for other installers' releases in the API server's cache, so that an install costs the same however
	// many came before. The cache may miss a release that is a moment old, but the ownership check still protects its objects.
	CachedLists bool
	// Indexes, if set, caches the lists of other installers' releases between workflows.
	Indexes *Indexes
	// KeepsDiscovery starts each workflow with a copy of Client's discovery cache. That is safe only while nothing is written.
	KeepsDiscovery bool
	// Witness, if set, gets the objects that --fail-on is to be checked against, for a caller that checks it once for all releases.
	Witness func([]drift.Views)

	// batch is zero for the default limits.
	batch batchLimits
}

// SecretAccess says what templates get of the secrets in the cluster and in records.
type SecretAccess int

const (
	// ReadSecrets is for templates that the user trusts.
	ReadSecrets SecretAccess = iota
	// StandInSecrets gives untrusted templates stand-ins for the secrets. Such a render is only for comparing.
	StandInSecrets
	// RefuseSecrets fails an untrusted render that looks a secret up. Stand-ins would not do, since that render is to be applied.
	RefuseSecrets
)

// Target names a release.
type Target struct {
	Namespace, Name string
	// Search looks in the other namespaces if this one lacks the release.
	Search bool
}
