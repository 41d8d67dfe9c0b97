package report

import (
	"fmt"
	"strings"

	"hull.dev/hull/internal/sys/markup"
)

const leftOutNote = "Left out to fit a comment: %d of %d findings. The text and JSON formats have them all.\n\n"

// asMarkdown writes a report that fits a comment on a pull request. Findings that do not fit are counted in a note,
// and the summary is always there. All text from the cluster goes inside code, where Markdown has no effect.
func asMarkdown(sections []section, summary []string) string {
	return asMarkdownWithin(markup.CommentLimit, sections, summary)
}

func asMarkdownWithin(limit int, sections []section, summary []string) string {
	ending := strings.Join(summary, "\n\n") + "\n"
	const digits = 40 // This is room for the note's two numbers.
	room := limit - len(ending) - len(leftOutNote) - digits

	var out strings.Builder
	shown, total := 0, 0
	for _, s := range sections {
		title := "### " + markup.CodeSpan(s.title) + "\n\n"
		code := markup.CodeBlock{MaxBytes: room - out.Len() - len(title)}
		for _, b := range s.blocks {
			shown += addBlock(&code, b)
			total += b.size()
		}
		if !code.Empty() {
			out.WriteString(title + code.String())
		} else if len(s.blocks) == 0 && code.MaxBytes >= 0 {
			out.WriteString(title)
		}
	}
	if shown < total {
		fmt.Fprintf(&out, leftOutNote, total-shown, total)
	}
	return out.String() + ending
}

// addBlock returns how many findings fitted. It skips one that is too large, and still tries those after it.
func addBlock(code *markup.CodeBlock, b block) (added int) {
	heading := b.heading + "\n"
	entries := b.entries
	if len(entries) == 0 {
		entries = []string{""} // The heading alone is the finding.
	}
	for _, entry := range entries {
		fits := code.Add(heading + entry)
		if fits {
			heading = "" // It goes only before the first entry that fits.
			added++
		}
	}
	return added
}
