package report

import (
	"cmp"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/sys/markup"
)

// outsideReleases lays out what belongs to no release: the objects that no tool applied, and what could not be read.
func (l layout) outsideReleases(report drift.Report) (sections []section) {
	unmanaged := section{title: "unmanaged: no tool applied these"}
	for _, u := range report.Unmanaged {
		b := l.block(markup.Cyan, "? unmanaged", u.Ref)
		made := "made by " + cmp.Or(u.Maker().Name(), "an unknown client") + " at " + u.Created
		if u.Context != "" {
			made += ", in context " + u.Context
		}
		b.entries = []string{pathIndent + l.Paint(markup.Faint, document.Printable(made)) + "\n"}
		if origin := u.Origin(); origin != "" {
			b.entries = append(b.entries, pathIndent+document.Printable(origin)+"\n")
		}
		unmanaged.blocks = append(unmanaged.blocks, b)
	}
	unmanaged.blocks = append(unmanaged.blocks, l.accepted(report.Accepted)...)
	if len(unmanaged.blocks) > 0 {
		sections = append(sections, unmanaged)
	}
	if report.Coverage == nil {
		return sections
	}
	return append(sections, l.notCovered(report.Coverage.Unreadable)...)
}

// notCovered returns a section for what could not be read, or none.
func (l layout) notCovered(reasons []string) []section {
	if len(reasons) == 0 {
		return nil
	}
	b := block{heading: l.Paint(markup.Yellow, "? could not be read")}
	for _, why := range reasons {
		b.entries = append(b.entries, pathIndent+document.Printable(why)+"\n")
	}
	return []section{{"not covered", []block{b}}}
}
