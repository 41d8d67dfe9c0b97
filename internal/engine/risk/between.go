package risk

import (
	"slices"

	"hull.dev/hull/internal/data/object"
)

const hookAnnotation = "helm.sh/hook"

// Between returns the risks of objects that two renders show, with no cluster. kubeVersion may be empty.
//
// It knows a hook's object by its annotation, which only a chart's has. So pass those of a package through [AsHooks].
func Between(old, new []object.Object, kubeVersion string) Report {
	s := Situation{Changes: pair(old, new), Install: len(old) == 0}
	report := s.Assess()
	report.Add(s.CRDData(nil))
	report.Add(RemovedAPIs(new, kubeVersion))
	return report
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
