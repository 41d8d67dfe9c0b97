// Package applied accounts for the objects that are in no release: those that kubectl, Argo CD or Flux
// applied, and those that no tool did.
//
// These tools keep no record of a release, so all is worked out from each object's metadata. [See] tells who
// applied an object, [Sort] makes a [Group] of those that were applied together, and [StateOf] recovers
// the manifest from the last-applied annotation. The package makes no requests.
package applied

import (
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/release/installers"
)

// Seen is what an object's metadata says of its origin.
type Seen struct {
	// Ref has the API version in which the object was applied, where that is known.
	object.Ref
	// Owner has no tool if none applied the object, and no name or namespace if the object does not tell.
	Owner object.Owner
	// Tracked says that Owner is from Argo CD's tracking annotation, and is not just the guess that a label allows.
	Tracked bool
	// Release is what an installer's marks on the object name, or zero. Installed says that this installer has written the object.
	Release   object.Owner
	Installed bool
	// Maker is the field manager that created the object, and Created is when.
	Maker, Created string
}

// See reads an object's origin. It reports false for an object that is accounted for in another way:
// a release's record, a hook of Argo CD's, or an object that Kubernetes or a controller made.
func See(o object.Object) (seen Seen, counts bool) {
	seen = Seen{Ref: o.Ref(), Owner: ownerOf(o), Maker: managed.Maker(o).Manager, Created: o.Created()}
	_, seen.Tracked = trackedBy(o)
	tool := seen.Owner.Tool
	if state := StateOf(o, tool); state.Exists() {
		seen.APIVersion = state.APIVersion()
	}
	if tool == object.ArgoCD || tool == object.Flux {
		return seen, !isArgoHook(o) // An installer's marks and its entry in managedFields stay when one of these takes over.
	}
	if installer, when := lastInstaller(o); installer.Name != "" {
		if managed.LastWrite(o, object.Kubectl) < when {
			seen.Owner = object.Owner{} // The installer has taken it over from kubectl.
		}
		seen.Release, seen.Installed = installer.OwnerOf(o)
		madeForAnother := hasOwnerReferences(o) || isRecord(o)
		return seen, seen.Installed && !madeForAnother
	}
	seen.Release, _ = o.Owner()
	switch {
	case tool.Name != "":
		return seen, true
	case hasOwnerReferences(o), isRecord(o), madeByKubernetes(o):
		return seen, false
	}
	return seen, true
}

func hasOwnerReferences(o object.Object) bool { return !o.Get("metadata", "ownerReferences").IsZero() }

// isRecord also accepts the object in which kubectl apply --applyset lists what it has applied.
func isRecord(o object.Object) bool {
	return installers.IsRecord(o) || o.Label("applyset.kubernetes.io/id") != ""
}

func madeByKubernetes(o object.Object) bool {
	maker := managed.Maker(o).Manager
	if o.Kind() == "ServiceAccount" {
		// The accounts that Kubernetes makes set no field, and so have no field manager to go by.
		ofController := o.Namespace() == "kube-system" && maker == ""
		if o.Name() == "default" || ofController {
			return true
		}
	}
	provisioned := o.Annotation("pv.kubernetes.io/provisioned-by") != ""
	return provisioned || managed.IsKubernetes(maker)
}

// transient has the kinds that programs make as they run. Nobody applies one.
var transient = []object.GroupKind{
	{Kind: "Event"}, {Kind: "Node"}, {Group: "events.k8s.io", Kind: "Event"}, {Group: "coordination.k8s.io", Kind: "Lease"},
	{Group: "storage.k8s.io", Kind: "CSINode"}, {Group: "storage.k8s.io", Kind: "VolumeAttachment"},
	{Group: "networking.k8s.io", Kind: "IPAddress"}, {Group: "certificates.k8s.io", Kind: "CertificateSigningRequest"},
}

// Covers reports whether a kind is worth listing.
func Covers(kind object.GroupKind) bool { return !slices.Contains(transient, kind) }
