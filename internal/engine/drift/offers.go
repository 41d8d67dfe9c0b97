package drift

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/offer"
)

// UndoLine returns the command that undoes a finding and nothing else, or "" if there is none.
func (r Release) UndoLine(f Finding) string {
	if !f.Undoable || r.OutdatedBy != nil {
		return ""
	}
	selector := r.SelectorOf(f)
	if selector == "" {
		return ""
	}
	target := r.Target.In(r.Namespace)
	words := []string{"reconcile", r.Name}
	if r.ManagedBy.Recordless { // There is no release to name, so the selector has to find the object in its namespace.
		target = r.Target.In(f.Namespace)
		words = append([]string{"reconcile"}, offer.Switch("-A", f.Namespace == "")...)
	}
	words = slices.Concat(words, []string{"--only", selector}, offer.Switch("--restart", f.Restart))
	if f.Class == ClassAdded {
		words = append(words, "--strict")
		byProgram := f.ChangedBy != nil && !managed.IsHuman(f.ChangedBy.Manager)
		if byProgram && !f.Restart { // An ephemeral container counts whoever added it.
			words = append(words, "--human-manager", f.ChangedBy.Manager)
		}
	}
	return target.Line("hull", words...)
}

// SelectorOf returns the selector for a finding and for no other of the release, or "" if none can tell it from the rest.
func (f Findings) SelectorOf(finding Finding) string {
	if finding.Path == "" {
		return f.ObjectOf(finding.Ref) + ":*"
	}
	if pattern := f.PatternOf(finding); pattern != "" {
		return f.ObjectOf(finding.Ref) + ":" + pattern
	}
	return ""
}

// ObjectOf spells an object for a selector: as Kind/name, and with its group and its namespace where it has a namesake.
func (f Findings) ObjectOf(ref object.Ref) string {
	id := ref.ID()
	kind, name := id.Kind, id.Name
	if slices.ContainsFunc(f.namesakes, func(other object.ID) bool { return sameName(id, other) && other.Group != id.Group }) {
		kind += "." + groupName(id.Group)
	}
	if slices.ContainsFunc(f.namesakes, func(other object.ID) bool { return sameName(id, other) && other.Namespace != id.Namespace }) {
		name = id.Namespace + "/" + name
	}
	return kind + "/" + name
}

func sameName(a, b object.ID) bool { return a.Kind == b.Kind && a.Name == b.Name }

// namesakesAmong returns the objects that share their kind and name with another.
func namesakesAmong(objects []Views) (namesakes []object.ID) {
	byName := map[[2]string][]object.ID{}
	for _, v := range objects {
		id := v.Ref().ID()
		byName[[2]string{id.Kind, id.Name}] = append(byName[[2]string{id.Kind, id.Name}], id)
	}
	for _, ids := range byName {
		if len(ids) > 1 {
			namesakes = append(namesakes, ids...)
		}
	}
	slices.SortFunc(namesakes, object.ID.Compare)
	return namesakes
}

// PatternOf returns the pattern for a field's finding and for no other of its object, or "" if there is none.
func (f Findings) PatternOf(finding Finding) string {
	// The shown path differs from the real one where a key is a secret, which a pattern would reveal.
	if finding.Path == "" || finding.Path != finding.change.Path.Dotted() {
		return ""
	}
	path := slices.Clone(finding.change.Path)
	for i := range path {
		path[i].Key = strings.Map(starForSyntax, path[i].Key)
	}
	// An index may name both an item that has gone and the one that has moved up. Their keys then tell them apart.
	for _, pattern := range []string{path.Dotted(), path.String()} {
		if finding.change.Order {
			pattern += diff.OrderSuffix
		}
		if f.selectsOnly(pattern, finding) {
			return pattern
		}
	}
	return ""
}

// starForSyntax turns a character that a selector would read as syntax into a wildcard.
func starForSyntax(r rune) rune {
	if strings.ContainsRune(`,:[]'"?\|`, r) {
		return '*'
	}
	return r
}

// selectsOnly reads a pattern as the command line would, and tries it on each difference of the finding's object.
func (f Findings) selectsOnly(pattern string, finding Finding) bool {
	selectors, err := ParseSelectors(f.ObjectOf(finding.Ref) + ":" + pattern)
	if err != nil || len(selectors) != 1 {
		return false
	}
	patterns := selectors.Patterns(finding.ID())
	selected := 0
	for _, change := range f.changesOf(finding.Ref) {
		if patterns.MatchChange(change) {
			selected++
		}
	}
	return selected == 1 && patterns.MatchChange(finding.change)
}

// changesOf returns where an object differs from its state, accepted or not. The changes have no values.
func (f Findings) changesOf(ref object.Ref) (changes []diff.Change) {
	for _, r := range f.Resources {
		if r.Ref != ref {
			continue
		}
		for _, field := range r.Fields {
			if field.ClusterDrift {
				changes = append(changes, field.change())
			}
		}
	}
	for _, a := range f.Additions {
		if a.Ref == ref {
			changes = append(changes, diff.Change{Path: a.place.Path})
		}
	}
	for _, a := range f.Accepted {
		if a.Ref == ref && a.Path != "" {
			changes = append(changes, diff.Change{Path: a.place.Path, Order: a.order})
		}
	}
	return changes
}

// IgnoreFlags returns the flags that make another command of hull ignore and accept the same fields as these options.
func (o Options) IgnoreFlags() []string {
	return slices.Concat(offer.Flag("--ignore", o.Ignore.Strings()...), offer.Flag("--policy", o.PolicyFile))
}
