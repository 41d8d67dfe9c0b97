package standin

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// pair is an object and what it is with stand-ins. Either may be absent.
type pair struct{ actual, standIn object.Object }

// idOf is the same before and after an object is given the release's namespace.
func (s *settler) idOf(ref object.Ref) object.ID {
	if ref.Namespace == s.namespace {
		ref.Namespace = ""
	}
	return ref.ID()
}

// keyOf is what a pair of today's shares with its counterpart on record.
func (s *settler) keyOf(p pair) object.ID { return s.idOf(cmp.Or(p.standIn, p.actual).Ref()) }

func (s *settler) pairsOf(content *release.Content) (pairs []pair) {
	standIns := map[object.ID]object.Object{}
	for _, o := range cmp.Or(content.Secrecy.StandIns, &release.StandInRender{}).Objects {
		if o.Of == (object.Ref{}) {
			pairs = append(pairs, pair{standIn: o.Object})
		} else {
			standIns[s.idOf(o.Of)] = o.Object
		}
	}
	for _, o := range objectsOf(content) {
		standIn, differs := standIns[s.idOf(o.Ref())]
		if !differs {
			standIn = o
		}
		pairs = append(pairs, pair{o, standIn})
	}
	return pairs
}

func (s *settler) settleObjects(rendered, recorded *release.Content) {
	today, unpaired := s.pairsOf(rendered), map[object.ID]pair{}
	for _, old := range s.pairsOf(recorded) {
		unpaired[s.keyOf(old)] = old
	}
	counterparts := make([]pair, len(today))
	for i, p := range today {
		counterparts[i] = unpaired[s.keyOf(p)]
		delete(unpaired, s.keyOf(p))
	}
	settled := map[object.ID]object.Object{}
	var extra []object.Object
	for i, p := range today {
		if counterparts[i] == (pair{}) && !s.isOnRecord {
			counterparts[i] = takeNamesake(p, unpaired)
		}
		if o := s.object(p, counterparts[i]); p.actual.Exists() {
			settled[p.actual.ID()] = o
		} else {
			extra = append(extra, o)
		}
	}
	// onlyReal returns the recorded objects that only the real secrets bring about.
	onlyReal := func(objects []object.Object) (kept []object.Object) {
		for _, o := range objects {
			old := unpaired[s.idOf(o.Ref())]
			if s.isBlind && object.Secret.Is(old.actual) { // It may be the one whose very name is encrypted.
				old.standIn = object.Object{}
			}
			if old.actual.Exists() && !old.standIn.Exists() {
				kept = append(kept, s.object(pair{}, old))
			}
		}
		return kept
	}
	replace := func(objects []object.Object, more ...object.Object) []object.Object {
		objects = slices.Clone(objects)
		for i, o := range objects {
			objects[i] = settled[o.ID()]
		}
		return slices.DeleteFunc(append(objects, more...), func(o object.Object) bool { return !o.Exists() })
	}
	settleHooks := func(hooks, old []release.Hook) []release.Hook {
		for i := range hooks {
			hooks[i].Objects = replace(hooks[i].Objects)
		}
		hooks = slices.DeleteFunc(hooks, func(hook release.Hook) bool { return len(hook.Objects) == 0 })
		for i, hook := range old {
			if hook.Objects = onlyReal(hook.Objects); len(hook.Objects) > 0 {
				hooks = slices.Insert(hooks, min(i, len(hooks)), hook)
			}
		}
		return hooks
	}
	rendered.CRDs, rendered.Objects = replace(rendered.CRDs), replace(rendered.Objects, append(extra, onlyReal(recorded.Objects)...)...)
	rendered.Hooks, rendered.Tests = settleHooks(rendered.Hooks, recorded.Hooks), settleHooks(rendered.Tests, recorded.Tests)
}

// takeNamesake finds the recorded object for one whose name ends in a hash of its secrets, as kustomize makes them.
func takeNamesake(p pair, unpaired map[object.ID]pair) pair {
	stem := func(o object.Object) string { return o.Name()[:strings.LastIndex(o.Name(), "-")+1] }
	if !p.actual.Exists() || p.actual.Name() == p.standIn.Name() || stem(p.actual) == "" {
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

func (s *settler) object(now, then pair) object.Object {
	ref := cmp.Or(then.actual, now.standIn, now.actual).Ref()
	if now.standIn.Exists() { // The record's objects have been given their namespace, and today's not yet.
		namespace := now.standIn.Get("metadata", "namespace")
		for _, o := range []*object.Object{&then.actual, &then.standIn} {
			if o.Exists() && s.idOf(o.Ref()).Namespace == "" {
				*o = o.Set(namespace, "metadata", "namespace")
			}
		}
	}
	return object.Object{Node: s.value(ref, nil, versions{now.actual.Node, now.standIn.Node, then.standIn.Node, then.actual.Node})}
}
