package risk

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Lister passes see every object of a CRD, from all namespaces, in one API version. It may pass an object twice.
type Lister func(crd object.Object, version string, see func(object.Object)) error

// CRDData returns the risks of the CRDs that are updated. It asks list only about a CRD that has become narrower.
// list is nil where there is no cluster.
func (s Situation) CRDData(list Lister) Report {
	var report Report
	for _, c := range s.ofKind(object.CRD) {
		switch {
		case !c.updates():
		case list == nil:
			report.Unchecked = append(report.Unchecked, possibleLoss(c)...)
		default:
			report.Add(s.checkCRD(c, list))
		}
	}
	return report
}

// reading is one way in which objects meet a new schema: they are in the version from, and are judged as the version to.
type reading struct {
	from, to string
	narrowing
}

// readings returns those that are narrower than before, the storage version's first.
func readings(c Change) []reading {
	stored, next := storageVersion(c.Old), storageVersion(c.New)
	all := []reading{{from: stored, to: stored}}
	// With no webhook, an object moves to a new storage version as it is, and loses what that has no place for.
	if next != stored && !hasWebhook(c.New) {
		all = append(all, reading{from: stored, to: next})
	}
	for _, version := range without(servedVersions(c.Old), []string{stored}) {
		if slices.Contains(servedVersions(c.New), version) {
			all = append(all, reading{from: version, to: version})
		}
	}

	var narrower []reading
	for _, r := range all {
		old, new := schemaOf(c.Old, r.from), schemaOf(c.New, r.to)
		if old == nil || new == nil {
			continue
		}
		if r.narrowing = narrowingOf(old, new); !r.isNone() {
			narrower = append(narrower, r)
		}
	}
	return narrower
}

func hasWebhook(crd object.Object) bool {
	return crd.GetText("spec", "conversion", "strategy") == "Webhook"
}

func droppedVersions(crd object.Object, among []string) []string {
	return without(among, textsAt(crd.Get("spec", "versions"), "name"))
}

// possibleLoss says what a CRD's change could lose, if the cluster had such objects.
func possibleLoss(c Change) []Unchecked {
	var fields, phrases []string
	for _, r := range readings(c) {
		fields = append(fields, r.pruned...)
	}
	if fields != nil {
		phrases = append(phrases, named("field", fields))
	}
	if dropped := droppedVersions(c.New, textsAt(c.Old.Get("spec", "versions"), "name")); len(dropped) > 0 {
		phrases = append(phrases, named("version", dropped))
	}
	if phrases == nil {
		return nil
	}
	return []Unchecked{uncheckedCRD(c, "drops "+series(phrases)+", and only a cluster can tell which objects that affects")}
}

func uncheckedCRD(c Change, predicate string) Unchecked {
	return Unchecked{Kind: CRDData, Message: about(CRDData, c.ref(), predicate).Message}
}

// harm has the fields that suffer, by the name of their object.
type harm map[string][]string

func (h harm) add(o object.Object, fields []string) {
	if name := qualifiedName(o.Ref()); len(fields) > 0 {
		h[name] = append(h[name], withoutIndexes(fields)...)
	}
}

func (h harm) fields() string { return some(slices.Concat(slices.Collect(maps.Values(h))...)) }

func (h harm) objects(kind string) string { return named(kind, slices.Collect(maps.Keys(h))) }

func (s Situation) checkCRD(c Change, list Lister) Report {
	var report Report
	kind := object.Defines(c.Old).Kind
	if dropped := droppedVersions(c.New, textsAt(c.Old.Get("status", "storedVersions"))); len(dropped) > 0 {
		report.Risks = append(report.Risks, droppedStoredVersions(c, dropped, list))
	}

	pruned, invalid := harm{}, harm{}
	for _, r := range readings(c) {
		if err := s.judgeObjects(c, r, list, pruned, invalid); err != nil {
			predicate := fmt.Sprintf("has a narrower schema for %s, and its objects were not checked: %v", r.to, err)
			report.Unchecked = append(report.Unchecked, uncheckedCRD(c, predicate))
		}
	}
	if len(pruned) > 0 {
		report.Risks = append(report.Risks, about(CRDData, c.ref(), "would prune "+pruned.fields()+" from "+pruned.objects(kind)))
	}
	if len(invalid) > 0 {
		predicate := "would reject " + invalid.fields() + " in " + invalid.objects(kind) + ", so that a later write may be refused"
		report.Risks = append(report.Risks, about(CRDData, c.ref(), predicate))
	}
	return report
}

// droppedStoredVersions names every object, since no API tells in which version one is stored.
func droppedStoredVersions(c Change, dropped []string, list Lister) Risk {
	var names []string
	see := func(o object.Object) { names = append(names, qualifiedName(o.Ref())) }
	_ = list(c.Old, readableVersion(c.Old), see) // The server refuses the CRD whatever objects there are.
	predicate := "drops " + named("stored version", dropped)
	if names == nil {
		return about(CRDData, c.ref(), predicate+", which status.storedVersions still lists")
	}
	return about(CRDData, c.ref(), predicate+", in which "+named(object.Defines(c.Old).Kind, names)+" may be stored")
}

// readableVersion returns the version in which to list a CRD's objects. The storage version needs no conversion.
func readableVersion(crd object.Object) string {
	served := servedVersions(crd)
	if slices.Contains(served, storageVersion(crd)) {
		return storageVersion(crd)
	}
	return cmp.Or(served...)
}

// ListAll returns the objects of a CRD, and nil if they cannot be listed.
func (list Lister) ListAll(crd object.Object) []object.Ref {
	seen := map[object.Ref]bool{}
	if err := list(crd, readableVersion(crd), func(o object.Object) { seen[o.Ref()] = true }); err != nil {
		return nil
	}
	return slices.AppendSeq([]object.Ref{}, maps.Keys(seen))
}

// judgeObjects notes what the new schema does to each object, beyond what the old one does.
func (s Situation) judgeObjects(c Change, r reading, list Lister, pruned, invalid harm) error {
	usesWebhook := hasWebhook(c.Old) || hasWebhook(c.New)
	if usesWebhook && r.from != storageVersion(c.Old) {
		if objects := list.ListAll(c.Old); objects != nil && len(objects) == 0 {
			return nil
		}
		return fmt.Errorf("a webhook converts them from %s", storageVersion(c.Old))
	}
	if !slices.Contains(servedVersions(c.Old), r.from) {
		return fmt.Errorf("the cluster does not serve %s", r.from)
	}
	old, err := newJudge(schemaOf(c.Old, r.from))
	if err != nil {
		return err
	}
	new, err := newJudge(schemaOf(c.New, r.to))
	if err != nil {
		return fmt.Errorf("the schema is not valid: %w", err)
	}

	own := map[object.ID]Change{}
	for _, change := range s.ofKind(object.Defines(c.Old)) {
		own[change.ref().ID()] = change
	}
	return list(c.Old, r.from, func(o object.Object) {
		after, remains := own[o.ID()].appliedTo(o)
		if !remains {
			return
		}
		// A value that the old schema filled in is nobody's data.
		chosen := withoutDefaults(after, schemaOf(c.Old, r.from))
		if lost := new.pruned(chosen); len(lost) > 0 {
			pruned.add(o, without(lost, old.pruned(o.Node)))
		}
		if rejected := new.invalid(after); len(rejected) > 0 {
			invalid.add(o, without(rejected, old.invalid(o.Node)))
		}
	})
}

// appliedTo returns a running object as the release's own change leaves it. The zero Change is for an object of someone else's.
func (c Change) appliedTo(running object.Object) (after *document.Node, remains bool) {
	switch {
	case c.deletes():
		return nil, false
	case !c.writes():
		return running.Node, true
	case c.New.APIVersion() != running.APIVersion(): // It is rewritten for another schema.
		return nil, false
	}
	return merged(running.Node, c.Recorded.Node, c.New.Node), true
}

// merged applies a manifest to a running value, and removes what only the recorded manifest had. Lists are replaced whole.
func merged(running, recorded, manifest *document.Node) *document.Node {
	if !running.Is(document.Map) || !manifest.Is(document.Map) {
		return manifest
	}
	for _, f := range recorded.Entries() {
		if manifest.Get(f.Key) == nil {
			running = running.With(f.Key, nil)
		}
	}
	for _, f := range manifest.Fields {
		running = running.With(f.Key, merged(running.Get(f.Key), recorded.Get(f.Key), f.Value))
	}
	return running
}

// withoutDefaults removes the fields that equal the default in their schema, once their own such fields are gone.
func withoutDefaults(n, schema *document.Node) *document.Node {
	if schema == nil {
		return n
	}
	if n.Is(document.List) {
		items := make([]*document.Node, len(n.Items))
		for i, item := range n.Items {
			items[i] = withoutDefaults(item, schema.Get("items"))
		}
		return n.WithItems(items)
	}
	if !n.Is(document.Map) {
		return n
	}
	var fields []document.Field
	for _, f := range n.Fields {
		property := cmp.Or(schema.Get("properties", f.Key), schema.Get("additionalProperties"))
		f.Value = withoutDefaults(f.Value, property)
		if preset := property.Get("default"); preset == nil || !document.Equal(f.Value, withoutDefaults(preset, property)) {
			fields = append(fields, f)
		}
	}
	return n.WithFields(fields)
}
