// Package drift compares three views of a release: what the package renders,
// the state on record, and what is running. It makes no requests.
//
// Where the package differs from the state, a change is pending. Where the
// running object differs from the state, it has drifted. The second is the hard
// one, because a running object is full of things that nobody changed: defaults,
// 1000m respelt as 1, and other controllers' additions. Drift is found in steps:
//
//  1. When hull applies a manifest, it records the server's answer as the accepted
//     form (accepted_form.go). That shows what defaulting and admission did.
//  2. The running object is aligned with the manifest: wherever only the server has
//     acted, it gets the manifest's own value (align.go).
//  3. The ordinary diff engine compares the manifest with the aligned object.
//  4. What is rightly another program's to change (exempt.go, argocd.go, omitted.go), what the user
//     ignores (selectors.go), and what a policy accepts (policy.go, tool_policy.go) is taken out.
//  5. The rest becomes findings (collect.go), and their secrets are masked (secrets.go).
//
// A field outside the manifest is no drift. If a person set it, it is reported as an addition (additions.go).
// An object with no finding may still have Argo CD's verdict (out_of_sync.go).
// What package pods finds in a workload's pods is added last (in_pods.go).
package drift

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift/pods"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/sys/parallel"
)

// Views holds one object in each view. A view that lacks it has the zero Object.
type Views struct {
	Package, State, Running object.Object
	// Accepted is what [Examination.Accept] made of the server's answer when State was
	// applied. Without it, what the server did is inferred from Type.
	Accepted object.Object
	Type     *schema.Type
	// Attempted is the object in each revision that failed after State was deployed, and was not undone.
	Attempted []object.Object
	// Stateless says that State only names the object, because no manifest is on record.
	Stateless bool
	// Unapplied says that Argo CD or Flux lists the object, but is not known to have applied it. It then has only its Verdict.
	Unapplied bool
	// Verdict is what that tool says of the object, or zero.
	Verdict Verdict
	// Assumed says that State is merely the package, because nothing records what was applied.
	Assumed bool
	// Autoscaler is the running HorizontalPodAutoscaler that targets the object.
	Autoscaler object.Object
	// SyncedBy is the Argo CD Application or Flux Kustomization that has applied the object since State was recorded.
	SyncedBy object.Owner
	// Pods are those that the running workload has, where they were checked.
	Pods []pods.Checked
	// Unreadable is why Running is unknown.
	Unreadable error
	// Locked is why Package is unknown: it is encrypted, and there is no key.
	Locked error
}

// Unchanged returns the views of a manifest that is taken to run just as it is written. A nil type means the built-in one.
func Unchanged(o object.Object, t *schema.Type) Views {
	t = cmp.Or(t, schema.Builtin(o.APIVersion(), o.Kind()))
	running := manifest.Normalize(o, t)
	return Views{State: o, Accepted: running, Running: running, Type: t}
}

// Ref names the object.
func (v Views) Ref() object.Ref { return cmp.Or(v.State, v.Package, v.Running).Ref() }

// Expired reports whether the state is a Job with ttlSecondsAfterFinished, and Kubernetes has deleted it or is doing so.
func (v Views) Expired() bool {
	if !v.State.Expires() || v.Unreadable != nil {
		return false
	}
	return !v.Running.Exists() || v.Running.Terminating()
}

// Options say which differences count.
type Options struct {
	// Owner is the release, and Deployed is when its installer wrote it.
	object.Owner
	Deployed Window
	// ThreeWay compares the package too.
	ThreeWay bool
	// Strict counts additions by hand as cluster drift.
	Strict bool
	// HumanManagers are field managers of people's tools, beyond the well-known ones.
	HumanManagers []string
	// Ignore selects what is never reported or written. A finding that FailOn selects makes the command exit with 2.
	Ignore, FailOn Selectors
	// FailOnWritesOnly applies FailOn only to what a write would change. So it skips additions, which a write leaves.
	FailOnWritesOnly bool
	// Only, unless it is empty, leaves out all that it does not select.
	Only Selectors
	// Policy has the entries that are in force.
	Policy Policy
	// PolicyFile is where another command could read them, or empty.
	PolicyFile string
	// Masker knows those secrets of the release that cannot be told from its objects. It may be nil.
	Masker *mask.Masker
}

// Compare returns the findings for a release's objects, with their secrets masked.
// They are ordered by kind and name, and a pod follows its workload.
func Compare(objects []Views, options Options) Findings {
	return compare(objects, options, func(f *Findings, v Views) {
		e := Examine(v, options)
		if !v.Unapplied {
			f.collect(e)
		}
		f.collectVerdict(e)
		f.collectPods(e, objects)
		f.Unevaluated = e.failedRules()
	})
}

// ComparePods is Compare for the findings in the workloads' pods alone.
func ComparePods(objects []Views, options Options) Findings {
	return compare(objects, options, func(f *Findings, v Views) {
		if len(v.Pods) > 0 {
			f.collectPods(Examine(v, options), objects)
		}
	})
}

func compare(objects []Views, options Options, collect func(*Findings, Views)) Findings {
	found := Findings{Resources: []Resource{}, Additions: []Addition{}, namesakes: namesakesAmong(objects)}
	objects = slices.SortedFunc(slices.Values(objects), byID)
	each := make([]Findings, len(objects))
	parallel.Compute(objects, func(i int, views Views) { collect(&each[i], views) })
	for _, f := range each {
		found.Resources = append(found.Resources, f.Resources...)
		found.Additions = append(found.Additions, f.Additions...)
		found.Accepted = append(found.Accepted, f.Accepted...)
		found.NeedsRestart = append(found.NeedsRestart, f.NeedsRestart...)
		found.OutOfSync = append(found.OutOfSync, f.OutOfSync...)
		found.Unevaluated = append(found.Unevaluated, f.Unevaluated...)
		found.ToRestart = append(found.ToRestart, f.ToRestart...)
		found.Summary = found.Summary.plus(f.Summary)
		found.Undoable = append(found.Undoable, f.Undoable...)
		found.MatchesFailOn = found.MatchesFailOn || f.MatchesFailOn
	}
	found.mask(options.MaskerFor(objects...))
	return found
}

func byID(a, b Views) int { return a.Ref().ID().Compare(b.Ref().ID()) }
