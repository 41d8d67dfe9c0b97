package compare

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/format"
	"hull.dev/hull/internal/data/object"
)

// section compares one pair of documents, cuts what is ignored, checks FailOn, and masks the secrets.
func (o Options) section(pair entryPair) Section {
	old, new := orEmpty(pair.old, pair.new), orEmpty(pair.new, pair.old)
	s := Section{Document: pair.name, Old: old.node, New: new.node}
	if pair.either() == nil {
		return s
	}
	how := diff.Options{Unchanged: o.Unchanged, Spelling: o.comparesSpelling(old.node, new.node)}
	if !o.Unchanged && how.Equal(old.node, new.node) {
		return s
	}
	pairer := &pairer{Options: o, kubernetes: object.Is(old.node) || object.Is(new.node)}
	pairer.paths = selection{match: pairer.pair, inList: pathInList(old, new)}
	paths := pairer.paths
	how.Match = pairer.pair

	for _, whole := range diff.Compare(old.node, new.node, how) {
		change, anyLeft := paths.cut(o.Ignore, whole)
		if !anyLeft {
			continue
		}
		if o.isRespeltCell(change) {
			pairer.warn("the column %s spells equal numbers in two ways, as in 1.2 and 1.20; that counts as no change",
				change.Path.Last().Key)
			if !o.Unchanged {
				continue
			}
			change.Type = diff.Unchanged
		}
		if !s.MatchesFailOn && change.Type != diff.Unchanged {
			s.MatchesFailOn = paths.hits(o.FailOn, change)
		}
		// Mask the whole change and then cut it again, since ignoring a Secret's kind must not unmask its data.
		if masked := o.mask(whole, old.typed(), new.typed()); masked.Masked {
			masked, _ = paths.cut(o.Ignore, masked)
			masked.Masked = !document.Equal(masked.Old, change.Old) || !document.Equal(masked.New, change.New)
			change = masked
		}
		s.Changes = append(s.Changes, o.maskPath(change))
	}
	s.Warnings = pairer.warnings
	return s
}

// orEmpty replaces an absent side with an empty value of the other side's kind, so that each key shows as its own change.
func orEmpty(side, other *entry) *entry {
	switch {
	case side != nil:
		return side
	case other == nil || other.node.IsScalar():
		return &entry{node: document.NewNull()}
	}
	return &entry{node: &document.Node{Kind: other.node.Kind}}
}

// isForCluster tells a Kubernetes object from a tool's configuration that only looks like one, such as a kustomization.
func isForCluster(n *document.Node) bool {
	if !object.Is(n) || n.Get("metadata") == nil {
		return false
	}
	return !strings.Contains(n.GetText("apiVersion"), ".config.k8s.io/")
}

// comparesSpelling reports whether 1.2 and 1.20 are told apart. They are in a YAML file such as values.yaml, since a
// template may print the number as it is spelt. In a table they are too, but only so that section can warn of them.
func (o Options) comparesSpelling(old, new *document.Node) bool {
	if o.commonFormat == format.YAML {
		return !isForCluster(old) && !isForCluster(new)
	}
	return o.commonFormat.IsTable()
}

// isRespeltCell reports whether a change is only to the spelling of a number in a table. Spreadsheets drop trailing zeros unasked.
func (o Options) isRespeltCell(c diff.Change) bool {
	isCellEdit := o.commonFormat.IsTable() && c.Type == diff.Modified
	return isCellEdit && document.Equal(c.Old, c.New)
}

// pathInList returns items[N] for an item of a Kubernetes List, by its old index if it has one, and otherwise nil.
func pathInList(old, new *entry) diff.Path {
	for _, side := range []*entry{old, new} {
		if side.list != nil {
			return diff.Path{diff.Field("items"), diff.Item(diff.Pair{Old: side.index})}
		}
	}
	return nil
}

// selection applies patterns to one document's changes.
type selection struct {
	match diff.Matcher
	// inList is set for an item of a List, so that both spec.replicas and items[3].spec.replicas select its field.
	inList diff.Path
}

// cut removes what the patterns select from a change, and reports whether anything is left.
func (s selection) cut(patterns diff.Patterns, change diff.Change) (_ diff.Change, anyLeft bool) {
	change, anyLeft = patterns.CutBracketed(change, s.match)
	if !anyLeft {
		return change, false
	}
	if s.inList == nil || len(patterns) == 0 {
		return change, true
	}
	ownPath := change.Path
	change.Path = slices.Concat(s.inList, ownPath)
	change, anyLeft = patterns.CutBracketed(change, s.match)
	change.Path = ownPath
	return change, anyLeft
}

// hits reports whether the patterns select any part of a change.
func (s selection) hits(patterns diff.Patterns, change diff.Change) bool {
	rest, anyLeft := s.cut(patterns, change)
	if !anyLeft || !rest.SameValues(change) {
		return true
	}
	return change.Order && patterns.NamesMovedIndex(change)
}
