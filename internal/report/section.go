package report

import (
	"strings"

	"hull.dev/hull/internal/sys/markup"
)

// section is a titled part of a report, laid out once for the terminal and for Markdown.
type section struct {
	title  string
	blocks []block
}

// block is a heading line and what stands under it. Each entry is whole lines,
// and is never cut in two.
type block struct {
	heading string
	entries []string
}

func (b block) String() string { return b.heading + "\n" + strings.Join(b.entries, "") }

// size counts the findings: a heading without entries is one itself.
func (b block) size() int { return max(len(b.entries), 1) }

// asText puts a blank line between all parts.
func asText(sections []section, summary []string, p markup.Painter) string {
	var out strings.Builder
	for _, s := range sections {
		out.WriteString(p.Paint(markup.Bold, s.title) + "\n\n")
		for _, b := range s.blocks {
			out.WriteString(b.String() + "\n")
		}
	}
	return out.String() + strings.Join(summary, "\n") + "\n"
}
