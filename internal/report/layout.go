package report

import (
	"fmt"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/sys/markup"
)

// section is a titled part of a report, laid out once for the terminal and for Markdown.
type section struct {
	title  string
	blocks []block
}

// block is a heading and the entries under it. Each entry consists of whole lines, and Markdown never cuts one in two.
type block struct {
	heading string
	entries []string
	// warnings are the indexes of the entries that a comment keeps longest.
	warnings []int
	// manifest is a new object's content. It follows the entries, and is the first thing that a comment loses.
	manifest string
}

func (b block) String() string { return b.heading + "\n" + strings.Join(b.entries, "") + b.manifest }

// size counts the findings. A heading with no entries is one finding itself.
func (b block) size() int { return max(len(b.entries), 1) }

// asText puts a blank line between all parts.
func asText(sections []section, summary []string, p markup.Painter) string {
	return sectionsAsText(sections, p) + strings.Join(summary, "\n") + "\n"
}

func sectionsAsText(sections []section, p markup.Painter) string {
	var out strings.Builder
	for _, s := range sections {
		out.WriteString(p.Paint(markup.Bold, s.title) + "\n\n")
		for _, b := range s.blocks {
			out.WriteString(b.String() + "\n")
		}
	}
	return out.String()
}

const (
	pathIndent  = "      "
	valueIndent = "          "
)

// layout turns findings into sections. Its zero value uses no colour.
type layout struct {
	markup.Painter
	// showAuthors adds the field manager that made each change.
	showAuthors bool
}

// heading pads the label, so that the subjects of all blocks line up.
func (l layout) heading(c markup.Color, label, subject string) string {
	return l.Paint(c, fmt.Sprintf("%-24s", label)) + " " + subject
}

// block returns a block that is headed by an object's name, and has no entries yet.
func (l layout) block(c markup.Color, label string, ref object.Ref) block {
	heading := l.heading(c, label, ref.String())
	if ref.Namespace != "" {
		heading += "  " + l.Paint(markup.Faint, "(namespace "+document.Printable(ref.Namespace)+")")
	}
	return block{heading: heading}
}

// overrides warns that a change would overwrite drift that a policy's entry accepts.
func (l layout) overrides(entry *drift.Entry) string {
	if entry == nil {
		return ""
	}
	return valueIndent + l.Paint(markup.Red, "⚠ overrides what is accepted at "+entry.String()) + "\n"
}

func labelled(view, value string) string {
	return fmt.Sprintf("%s%-8s %s\n", valueIndent, view+":", value)
}
