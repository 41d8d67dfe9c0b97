// Package compare compares documents, files and directories, for datadiff and hull diff.
//
// It decides which old document goes with which new one (entries.go), and likewise for list items (lists.go).
// It has no schema, and goes by the field names that Kubernetes uses. Package diff then finds the changes.
// What it returns is ready to print: ignored paths are cut and secrets are masked.
//
// [Patch] goes the other way, and applies the changes of a JSON report to a file.
package compare

import (
	"slices"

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
	// Split pairs documents by their identity, and names the sections, even if each side has only one.
	Split bool

	Ignore, FailOn         diff.Patterns
	Unchanged, ShowSecrets bool
	// Masker may already know secrets that cannot be seen from the documents. It may be nil.
	Masker *mask.Masker
	// commonFormat is the format of both sides, or empty if their formats differ.
	commonFormat format.Format
}

// KubectlNoise is what differs between a live object and the same one applied again.
var KubectlNoise = diff.Patterns{
	"metadata.generation", "metadata.resourceVersion", "metadata.uid", "*.metadata.creationTimestamp",
	"metadata.managedFields", "status", "metadata.annotations." + object.LastApplied,
}

// Documents compares the documents of two files.
func Documents(old, new []*document.Node, options Options) []Section {
	var entries [2][]*entry
	var severalOn [2]bool
	parallel.Compute([][]*document.Node{old, new}, func(side int, documents []*document.Node) {
		var hasList bool
		entries[side], hasList = entriesOf(documents, options)
		severalOn[side] = hasList || len(documents) > 1
	})
	options = options.withMasker()
	options.learnSecrets(slices.Concat(entries[:]...))

	// Two single documents are compared with each other, whatever their names.
	pairs := []entryPair{{old: first(entries[0]), new: first(entries[1])}}
	several := severalOn[0] || severalOn[1]
	if several || options.Split {
		pairs = pairEntries(entries[0], entries[1])
	}
	sections := make([]Section, len(pairs))
	parallel.Compute(pairs, func(i int, pair entryPair) { sections[i] = options.section(pair) })
	return sections
}

func first(entries []*entry) *entry {
	if len(entries) == 0 {
		return nil
	}
	return entries[0]
}
