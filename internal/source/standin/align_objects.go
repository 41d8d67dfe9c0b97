package standin

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// pair is an object, and the same object as rendered with stand-ins. Either may be absent.
type pair struct{ actual, standIn object.Object }

// idOf is the same before and after an object is given the release's namespace, or loses one because it is cluster-scoped.
func (a *aligner) idOf(ref object.Ref) object.ID {
	bare := ref
	bare.Namespace = ""
	isClusterScoped := a.recorded[bare.ID()].Exists() && !a.recorded[ref.ID()].Exists()
	if ref.Namespace == a.namespace || isClusterScoped {
		return bare.ID()
	}
	return ref.ID()
}

// keyOf identifies a pair in today's render and in the record. It prefers the name with
// stand-ins, since the actual name may derive from a secret.
func (a *aligner) keyOf(p pair) object.ID { return a.idOf(cmp.Or(p.standIn, p.actual).Ref()) }

// pairsOf pairs each object with its stand-in. The record stores only those stand-ins that differ from their object.
func (a *aligner) pairsOf(content *release.Content) (pairs []pair) {
	standIns := map[object.ID]object.Object{}
	for _, o := range cmp.Or(content.Secrecy.StandIns, &release.StandInRender{}).Objects {
		if o.Of == (object.Ref{}) {
			pairs = append(pairs, pair{standIn: o.Object})
		} else {
			standIns[a.idOf(o.Of)] = o.Object
		}
	}
	for _, o := range objectsOf(content) {
		standIn, differs := standIns[a.idOf(o.Ref())]
		if !differs {
			standIn = o
		}
		pairs = append(pairs, pair{o, standIn})
	}
	return pairs
}

// alignObjects aligns the CRDs, objects, hooks and tests of rendered, in place.
func (a *aligner) alignObjects(rendered, recorded *release.Content) {
	a.recorded = object.Index(objectsOf(recorded))
	today := a.pairsOf(rendered)
	counterparts, unpaired := a.findCounterparts(today, recorded)
	aligned := map[object.ID]object.Object{}
	var onlyWithStandIns []object.Object
	for i, p := range today {
		o := a.object(p, counterparts[i])
		if p.actual.Exists() {
			aligned[p.actual.ID()] = o
		} else {
			onlyWithStandIns = append(onlyWithStandIns, o)
		}
	}

	replace := func(objects []object.Object, more ...object.Object) []object.Object {
		objects = slices.Clone(objects)
		for i, o := range objects {
			objects[i] = aligned[o.ID()]
		}
		return slices.DeleteFunc(append(objects, more...), func(o object.Object) bool { return !o.Exists() })
	}
	alignHooks := func(hooks, old []release.Hook) []release.Hook {
		for i := range hooks {
			hooks[i].Objects = replace(hooks[i].Objects)
		}
		hooks = slices.DeleteFunc(hooks, func(hook release.Hook) bool { return len(hook.Objects) == 0 })
		for i, hook := range old {
			hook.Objects = a.onlyWithRealSecrets(hook.Objects, unpaired)
			if len(hook.Objects) > 0 {
				hooks = slices.Insert(hooks, min(i, len(hooks)), hook)
			}
		}
		return hooks
	}
	rendered.CRDs = replace(rendered.CRDs)
	rendered.Objects = replace(rendered.Objects, slices.Concat(onlyWithStandIns, a.onlyWithRealSecrets(recorded.Objects, unpaired))...)
	rendered.Hooks = alignHooks(rendered.Hooks, recorded.Hooks)
	rendered.Tests = alignHooks(rendered.Tests, recorded.Tests)
}

// findCounterparts returns the recorded pair for each of today's, or the zero pair, and the recorded pairs that are left over.
func (a *aligner) findCounterparts(today []pair, recorded *release.Content) (counterparts []pair, unpaired map[object.ID]pair) {
	unpaired = map[object.ID]pair{}
	for _, old := range a.pairsOf(recorded) {
		unpaired[a.keyOf(old)] = old
	}
	counterparts = make([]pair, len(today))
	for i, p := range today {
		counterparts[i] = unpaired[a.keyOf(p)]
		delete(unpaired, a.keyOf(p))
	}
	for i, p := range today {
		if counterparts[i] == (pair{}) && !a.recordHasStandIns {
			counterparts[i] = takeByNameStem(p, unpaired)
		}
	}
	return counterparts, unpaired
}

// onlyWithRealSecrets returns those of some recorded objects that the templates render only with
// the real secrets. Today's render lacks them, but that does not mean that they were dropped.
func (a *aligner) onlyWithRealSecrets(recorded []object.Object, unpaired map[object.ID]pair) (objects []object.Object) {
	for _, o := range recorded {
		old := unpaired[a.idOf(o.Ref())]
		if a.hasOpaqueFile && object.Secret.Is(old.actual) { // It may be in that file, where even its name is encrypted.
			old.standIn = object.Object{}
		}
		if old.actual.Exists() && !old.standIn.Exists() {
			objects = append(objects, a.object(pair{}, old))
		}
	}
	return objects
}

// takeByNameStem finds the recorded pair for an object whose name ends in a hash of its
// secrets, as those of kustomize's secretGenerator do. It removes that pair from unpaired.
func takeByNameStem(p pair, unpaired map[object.ID]pair) pair {
	stem := func(o object.Object) string { return o.Name()[:strings.LastIndex(o.Name(), "-")+1] }
	nameIsDerived := p.actual.Exists() && p.actual.Name() != p.standIn.Name()
	if !nameIsDerived || stem(p.actual) == "" {
		return pair{}
	}
	for key, old := range unpaired {
		if p.actual.ID().Is(old.actual) && stem(old.actual) == stem(p.actual) {
			delete(unpaired, key)
			return old
		}
	}
	return pair{}
}

// object aligns one object. It returns the zero Object if there is to be none.
func (a *aligner) object(now, then pair) object.Object {
	ref := cmp.Or(then.actual, now.standIn, now.actual).Ref()
	if now.standIn.Exists() { // The record's objects have been given their namespace, and today's not yet.
		namespace := now.standIn.Get("metadata", "namespace")
		for _, o := range []*object.Object{&then.actual, &then.standIn} {
			if o.Exists() && a.idOf(o.Ref()).Namespace == "" {
				*o = o.Set(namespace, "metadata", "namespace")
			}
		}
	}
	return object.Object{Node: a.value(ref, nil, versions{now.actual.Node, now.standIn.Node, then.standIn.Node, then.actual.Node})}
}
