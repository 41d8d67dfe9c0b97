// Package compare sets documents, files and directories side by side.
//
// It decides which document is which and which list item is which, with no
// schema but what Kubernetes' field names say, and leaves the rest to the diff
// engine. What it returns is ready to print: ignored paths are cut and secrets masked.
package compare

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/format"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/sys/parallel"
)

// Options adjust a comparison.
type Options struct {
	// Key are the fields that tell list items apart. Each list goes by those that its items have.
	Key Fields
	// ByPosition compares the other lists index by index.
	ByPosition bool
	// WholeLists leaves a Kubernetes List one document, as ByPosition does.
	WholeLists bool
	// Split names the sections even of two single documents.
	Split bool

	Ignore, FailOn         diff.Patterns
	Unchanged, ShowSecrets bool
	// Masker may know secrets that the documents do not tell. It may be nil.
	Masker *mask.Masker
	// shared is the format of both sides, or empty if they have none in common.
	shared format.Format
}

// KubectlNoise is what differs between a live object and the same one applied again.
var KubectlNoise = diff.Patterns{
	"metadata.generation", "metadata.resourceVersion", "metadata.uid", "*.metadata.creationTimestamp",
	"metadata.managedFields", "status", "metadata.annotations." + object.LastApplied,
}

// Report is the outcome of a comparison.
type Report struct {
	// Sections includes those without changes.
	Sections    []Section
	Directories bool
	// FromKubectl says that the directories are those of kubectl diff.
	FromKubectl bool
}

// Section is the comparison of two documents.
type Section struct {
	// File is set in a directory, and Document where a file was split.
	File, Document string
	Changes        []diff.Change
	// Old and New are the documents, not masked.
	Old, New *document.Node
	// Gated says that a change lies at one of the FailOn paths.
	Gated bool
	// Warnings say where the comparison could have gone another way.
	Warnings []error
}

// Name is empty for two single documents.
func (s Section) Name() string {
	if s.File != "" && s.Document != "" {
		return s.File + ": " + s.Document
	}
	return s.File + s.Document
}

// Summary counts changes.
type Summary struct {
	Added, Removed, Modified int
}

// Total is the number of changes.
func (s Summary) Total() int { return s.Added + s.Removed + s.Modified }

// Summarize counts the changes of the sections.
func Summarize(sections ...Section) Summary {
	counts := map[diff.Type]int{}
	for _, section := range sections {
		for _, change := range section.Changes {
			counts[change.Type]++
		}
	}
	return Summary{counts[diff.Added], counts[diff.Removed], counts[diff.Modified]}
}

// Gated reports whether any change lies at one of the FailOn paths.
func (r Report) Gated() bool {
	return slices.ContainsFunc(r.Sections, func(s Section) bool { return s.Gated })
}

// Documents compares what two files hold.
func Documents(old, new []*document.Node, options Options) []Section {
	var entries [2][]*entry
	var opened [2]bool
	parallel.Compute([][]*document.Node{old, new}, func(side int, documents []*document.Node) {
		entries[side], opened[side] = entriesOf(documents, options)
	})
	options = options.withMasker()
	options.learnSecrets(slices.Concat(entries[:]...))
	couples := []couple{{old: first(entries[0]), new: first(entries[1])}}
	if options.Split || opened[0] || opened[1] || len(old) > 1 || len(new) > 1 {
		couples = pairEntries(entries[0], entries[1])
	}
	sections := make([]Section, len(couples))
	parallel.Compute(couples, func(i int, c couple) { sections[i] = options.section(c) })
	return sections
}

func first(entries []*entry) *entry {
	if len(entries) == 0 {
		return nil
	}
	return entries[0]
}

// orEmpty gives an absent side the empty value of the other's kind.
func orEmpty(side, other *entry) *entry {
	switch {
	case side != nil:
		return side
	case other == nil || other.node.IsScalar():
		return &entry{node: document.NewNull()}
	}
	return &entry{node: &document.Node{Kind: other.node.Kind}}
}

// isForCluster tells an object from the configuration of a tool, such as a kustomization, that only looks like one.
func isForCluster(n *document.Node) bool {
	return object.Is(n) && n.Get("metadata") != nil && !strings.Contains(n.GetText("apiVersion"), ".config.k8s.io/")
}

func (o Options) section(c couple) Section {
	old, new := orEmpty(c.old, c.new), orEmpty(c.new, c.old)
	s := Section{Document: c.name, Old: old.node, New: new.node}
	kubernetes := object.Is(old.node) || object.Is(new.node)
	// A template puts a YAML number's spelling into text. A spreadsheet drops such zeros by itself.
	forCluster := isForCluster(old.node) || isForCluster(new.node)
	how := diff.Options{Unchanged: o.Unchanged, Spelling: o.shared == format.YAML && !forCluster || o.shared.IsTable()}
	if c.old == nil && c.new == nil || !o.Unchanged && how.Equal(old.node, new.node) {
		return s
	}
	pairer := &pairer{Options: o, kubernetes: kubernetes}
	paths := &pairer.paths
	how.Match, paths.match = pairer.pair, pairer.pair
	for _, side := range []*entry{new, old} { // The old index wins.
		if side.list != nil {
			paths.inList = diff.Path{diff.Field("items"), diff.Item(diff.Pair{Old: side.index})}
		}
	}

	for _, whole := range diff.Compare(old.node, new.node, how) {
		change, left := paths.cut(o.Ignore, whole)
		if !left {
			continue
		}
		if o.shared.IsTable() && change.Type == diff.Modified && document.Equal(change.Old, change.New) {
			pairer.warn("the column %s spells equal numbers in two ways, as in 1.2 and 1.20; that counts as no change", change.Path.Last().Key)
			if change.Type = diff.Unchanged; !o.Unchanged {
				continue
			}
		}
		s.Gated = s.Gated || change.Type != diff.Unchanged && paths.hits(o.FailOn, change)
		// Masked before it is cut: ignoring a Secret's kind must not unmask it.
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

// selection applies patterns to one document's changes.
type selection struct {
	match diff.Matcher
	// inList is the path of a List's item, to which its own paths answer too.
	inList diff.Path
}

func (s selection) cut(patterns diff.Patterns, change diff.Change) (diff.Change, bool) {
	change, left := patterns.CutBracketed(change, s.match)
	if !left || s.inList == nil || len(patterns) == 0 {
		return change, left
	}
	own := change.Path
	change.Path = slices.Concat(s.inList, own)
	change, left = patterns.CutBracketed(change, s.match)
	change.Path = own
	return change, left
}

func (s selection) hits(patterns diff.Patterns, change diff.Change) bool {
	rest, left := s.cut(patterns, change)
	return !left || rest.Old != change.Old || rest.New != change.New || change.Order && patterns.NamesMovedIndex(change)
}
