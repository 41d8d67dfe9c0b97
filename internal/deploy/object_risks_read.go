package deploy

import (
	"context"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// None of these reads can fail a plan. Where one is refused, a risk is worded more vaguely, or is reported as unchecked.

// situationOfRisks adds to the changes what else the cluster knows about them.
func situationOfRisks(ctx context.Context, r *Run, c Change, changes []risk.Change) risk.Situation {
	s := risk.Situation{Changes: changes, Related: map[object.ID]object.Object{}, Install: c.Action == release.Install, Masker: r.Masker}
	readings, _ := r.Client.Read(ctx, slices.Concat(s.Wanted(), crdsOfUntried(ctx, r, changes)), "")
	for ref, reading := range readings {
		if reading.Object.Exists() {
			s.Related[ref.ID()] = reading.Object
		}
	}
	for i, change := range changes {
		switch {
		case change.New.Exists(), change.Hook:
		case object.CRD.Is(change.Old):
			changes[i].Contents = listerOf(ctx, r).ListAll(change.Old)
		case object.Namespace.Is(change.Old):
			changes[i].Contents = othersIn(ctx, r, change.Old.Name(), changes)
		}
	}
	return s
}

// crdsOfUntried names the CRDs of the custom resources whose update no dry run has judged. They say which fields are immutable.
func crdsOfUntried(ctx context.Context, r *Run, changes []risk.Change) []object.Ref {
	crds := map[object.Ref]bool{}
	for _, change := range changes {
		kind := change.New.ID().GroupKind
		if !change.IsUntried() || schema.IsBuiltin(kind) {
			continue
		}
		if resource, err := r.Client.Resolve(ctx, change.New.APIVersion(), kind.Kind); err == nil {
			crds[object.Ref{APIVersion: object.CRD.Group + "/v1", Kind: object.CRD.Kind, Name: resource.Plural + "." + kind.Group}] = true
		}
	}
	return slices.Collect(maps.Keys(crds))
}

func listerOf(ctx context.Context, r *Run) risk.Lister {
	return func(crd object.Object, version string, see func(object.Object)) error {
		kind := object.Defines(crd)
		resource := kube.Resource{
			APIVersion: kind.Group + "/" + version, Kind: kind.Kind, Plural: crd.GetText("spec", "names", "plural"),
			Namespaced: crd.GetText("spec", "scope") == "Namespaced",
		}
		return r.Client.Each(ctx, resource, kube.Query{}, see)
	}
}

// othersIn returns what a namespace holds that someone would miss, besides the release's own objects. It is nil if that is not known.
func othersIn(ctx context.Context, r *Run, namespace string, own []risk.Change) []object.Ref {
	kinds, down, err := r.Client.StoredKinds(ctx)
	if err != nil || len(down) > 0 {
		return nil
	}
	resources := slices.DeleteFunc(slices.Collect(maps.Values(kinds)), func(resource kube.Resource) bool {
		return !resource.Namespaced || slices.Contains([]string{"Event", "Endpoints", "EndpointSlice"}, resource.Kind)
	})
	found := make([][]object.Object, len(resources))
	err = parallel.Each(resources, func(i int, resource kube.Resource) (err error) {
		found[i], err = r.Client.Names(ctx, resource, kube.Query{Namespace: namespace})
		return err
	})
	if err != nil {
		return nil
	}

	// Kubernetes puts these two in every namespace.
	skipped := map[object.ID]bool{
		{GroupKind: object.GroupKind{Kind: "ServiceAccount"}, Namespace: namespace, Name: "default"}: true,
		{GroupKind: object.ConfigMap, Namespace: namespace, Name: "kube-root-ca.crt"}:                true,
	}
	for _, change := range own {
		skipped[change.Old.ID()] = !change.New.Exists() // Each that is deleted has a risk of its own.
	}
	others := []object.Ref{}
	for _, o := range slices.Concat(found...) {
		isPart := o.Get("metadata", "ownerReferences") != nil && !object.PersistentVolumeClaim.Is(o)
		if !isPart && !skipped[o.ID()] {
			others = append(others, o.Ref())
		}
	}
	return others
}
