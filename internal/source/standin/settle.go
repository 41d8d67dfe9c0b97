package standin

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// Settle makes a render without keys fit to be compared with a recorded revision, and returns what cannot be.
//
// A field that depends on a stand-in takes its recorded value if the revision gave the same with the same
// stand-ins, or if nothing tells. Otherwise it has changed, and keeps its stand-ins. Both contents
// must have been through a [Tracer], and namespace is the release's.
func Settle(rendered, recorded *release.Content, namespace string, m *mask.Masker) release.Uncompared {
	now, then := rendered.Secrecy.StandIns, recorded.Secrecy.StandIns
	s := settler{namespace: namespace, isOnRecord: then != nil, standIns: map[string]string{}}
	s.found.Files = uncomparedFiles(rendered, recorded)
	s.isBlind = slices.ContainsFunc(s.found.Files, func(f release.UncomparedFile) bool { return f.Status == release.OpaqueFile })
	s.settleObjects(rendered, recorded)

	// These are no fields of objects, but a change in one makes a revision.
	now = cmp.Or(now, &release.StandInRender{Notes: rendered.Notes, Given: rendered.Given})
	then = cmp.Or(then, &release.StandInRender{Notes: recorded.Notes, Given: recorded.Given})
	rendered.Given = s.unlisted(versions{rendered.Given, now.Given, then.Given, recorded.Given})
	rendered.Notes = s.unlisted(versionsOf(rendered.Notes, now.Notes, then.Notes, recorded.Notes)).Text
	rendered.Inputs.Patches = slices.Clone(rendered.Inputs.Patches)
	for i, p := range rendered.Inputs.Patches[:min(len(rendered.Inputs.Patches), len(recorded.Inputs.Patches))] {
		old := recorded.Inputs.Patches[i]
		rendered.Inputs.Patches[i].Content = s.unlisted(versionsOf(p.Content, textOf(p), textOf(old), old.Content)).Text
	}
	rendered.Secrecy = release.Secrecy{} // What differs between two stand-ins is no secret.
	m.LearnStandIns(s.standIns)
	return s.found
}

// textOf returns a patch as the second render sees it.
func textOf(p release.Patch) string {
	if standIn := patchStandIn(p); standIn != nil {
		return standIn.Content
	}
	return p.Content
}

func filesOf(content *release.Content) []release.EncryptedFile {
	return slices.Concat(content.Inputs.Encrypted, cmp.Or(content.Secrecy.StandIns, &release.StandInRender{}).Files)
}

func uncomparedFiles(rendered, recorded *release.Content) (files []release.UncomparedFile) {
	deployed := filesOf(recorded)
	for _, f := range filesOf(rendered) {
		switch {
		case f.Opaque:
			files = append(files, release.UncomparedFile{Name: f.Name, Status: release.OpaqueFile})
		case slices.Contains(deployed, f), recorded.Secrecy.StandIns == nil:
		case slices.ContainsFunc(deployed, func(old release.EncryptedFile) bool { return old.Name == f.Name }):
			files = append(files, release.UncomparedFile{Name: f.Name, Status: release.ChangedFile})
		default:
			files = append(files, release.UncomparedFile{Name: f.Name, Status: release.NewFile})
		}
	}
	return files
}

type settler struct {
	namespace string
	// isOnRecord says that the record has a render with stand-ins, and isBlind that today's lacks the keys of an opaque file.
	isOnRecord, isBlind bool

	found release.Uncompared
	// standIns has, for each recorded text that is derived, what it was with stand-ins.
	standIns map[string]string
}

// unlisted settles a value of which no report tells.
func (s *settler) unlisted(v versions) *document.Node {
	scratch := settler{isOnRecord: s.isOnRecord, isBlind: s.isBlind, standIns: map[string]string{}}
	return scratch.value(object.Ref{}, nil, v)
}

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
	for _, o := range recorded.Objects {
		old := unpaired[s.idOf(o.Ref())]
		if s.isBlind && object.Secret.Is(old.actual) { // It may be the one whose very name is encrypted.
			old.standIn = object.Object{}
		}
		if old.actual.Exists() && !old.standIn.Exists() { // Only the real secrets bring it about.
			extra = append(extra, s.object(pair{}, old))
		}
	}
	replace := func(objects []object.Object, more ...object.Object) []object.Object {
		objects = slices.Clone(objects)
		for i, o := range objects {
			objects[i] = settled[o.ID()]
		}
		return slices.DeleteFunc(append(objects, more...), func(o object.Object) bool { return !o.Exists() })
	}
	rendered.CRDs, rendered.Objects = replace(rendered.CRDs), replace(rendered.Objects, extra...)
	for _, hooks := range [][]release.Hook{rendered.Hooks, rendered.Tests} {
		for i := range hooks {
			hooks[i].Objects = replace(hooks[i].Objects)
		}
	}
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
