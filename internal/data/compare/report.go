package compare

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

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
	// MatchesFailOn says that a change lies at one of the FailOn paths.
	MatchesFailOn bool
	// Warnings name what the user may have expected to be compared differently, such as a list whose --key repeats.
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

// MatchesFailOn reports whether any change lies at one of the FailOn paths.
func (r Report) MatchesFailOn() bool {
	return slices.ContainsFunc(r.Sections, func(s Section) bool { return s.MatchesFailOn })
}
