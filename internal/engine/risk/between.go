package risk

import (
	"cmp"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
)

const hookAnnotation = "helm.sh/hook"

// Between returns the risks of objects that two renders show, with no cluster. kubeVersion may be empty.
//
// It knows a hook's object by its annotation, which only a chart's has. So pass those of a package through [AsHooks].
func Between(old, new []object.Object, kubeVersion string, m *mask.Masker) Report {
	namespace := releaseNamespace(old, new)
	placedOld, placedNew := placed(old, namespace), placed(new, namespace)
	s := Situation{Changes: pair(placedOld, placedNew), Install: len(old) == 0, Masker: m}
	report := s.Assess()
	report.Add(s.CRDData(nil))
	report.Add(RemovedAPIs(placedNew, kubeVersion))

	// The namespace is a guess, so the report names each object as its manifest does.
	given, asWritten := slices.Concat(old, new), map[object.Ref]object.Ref{}
	for i, o := range slices.Concat(placedOld, placedNew) {
		asWritten[o.Ref()] = given[i].Ref()
	}
	for i, found := range report.Risks {
		report.Risks[i].Object = asWritten[found.Object]
	}
	return report
}

// releaseNamespace guesses where the objects go that name no namespace. Many a chart starts
// to name it in some version, so an object that has one on only one side is the best sign.
func releaseNamespace(old, new []object.Object) string {
	all := slices.Concat(old, new)
	index, votes := object.Index(all), map[string]int{"": 0}
	for _, o := range all {
		id := o.ID()
		if id.Namespace == "" {
			continue
		}
		votes[id.Namespace]++
		if index[object.ID{GroupKind: id.GroupKind, Name: id.Name}].Exists() {
			votes[id.Namespace] += len(all)
		}
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int { return cmp.Compare(votes[a], votes[b]) })
}

// placed gives each object the namespace that it would have in a cluster.
func placed(objects []object.Object, namespace string) []object.Object {
	objects = slices.Clone(objects)
	for i, o := range objects {
		if schema.ClusterScoped(o.APIVersion(), o.Kind()) {
			objects[i] = o.Set(nil, "metadata", "namespace")
		} else {
			objects[i] = o.SetText(cmp.Or(o.Namespace(), namespace), "metadata", "namespace")
		}
	}
	return objects
}

// AsHooks marks the objects of hooks and tests for [Between].
func AsHooks(objects []object.Object) []object.Object {
	marked := make([]object.Object, len(objects))
	for i, o := range objects {
		marked[i] = o.SetText("any", "metadata", "annotations", hookAnnotation)
	}
	return marked
}

// pair returns the changes that an upgrade with no flags would make.
func pair(old, new []object.Object) []Change {
	before, after := object.Index(old), object.Index(new)
	var changes []Change
	for _, o := range object.Distinct(slices.Clone(new)) {
		changes = append(changes, Change{Old: before[o.ID()], Recorded: before[o.ID()], New: o, Hook: isHook(o)})
	}

	dropped := slices.DeleteFunc(object.Distinct(slices.Clone(old)), func(o object.Object) bool { return after[o.ID()].Exists() })
	leavesPVC := slices.ContainsFunc(dropped, isStateful)
	for _, o := range dropped {
		c := Change{Old: o, Recorded: o, Hook: isHook(o)}
		if isKept(o, leavesPVC) {
			c.New = o
		}
		changes = append(changes, c)
	}
	return changes
}

func isHook(o object.Object) bool { return o.Annotation(hookAnnotation) != "" }

func isStateful(o object.Object) bool {
	return object.PersistentVolumeClaim.Is(o) || !o.Get("spec", "volumeClaimTemplates").IsZero()
}

// isKept reports whether an upgrade leaves an object that the package dropped. It follows engine/plan, as far as manifests tell.
func isKept(o object.Object, leavesPVC bool) bool {
	if o.HasKeepPolicy() || o.ID().HoldsData() {
		return true
	}
	neededByPVC := object.Secret.Is(o) || object.PersistentVolume.Is(o)
	return leavesPVC && neededByPVC
}
