package diffreport

import (
	"bytes"
	"fmt"
	"strings"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/sys/markup"
)

// NoteRoom is the bytes that Markdown needs at the least, to say how many changes it left out.
const NoteRoom = 200

// asMarkdown stops before the first change that would not fit in a pull-request comment, and says how many are left out.
func asMarkdown(sections []compare.Section, limit int) []byte {
	if len(sections) == 0 {
		sections = []compare.Section{{}}
	}
	var out bytes.Buffer
	left := compare.Summarize(sections...).Total()
	for _, section := range sections {
		title := ""
		summary := summaryLine(compare.Summarize(section)) + "\n\n"
		if name := section.Name(); name != "" {
			title = "### " + markup.CodeSpan(document.Printable(name)) + "\n\n"
		}
		code := markup.CodeBlock{MaxBytes: limit - NoteRoom - out.Len() - len(title) - len(summary)}
		fits := code.MaxBytes >= 0
		for _, change := range section.Changes {
			fits = code.Add(blockLines(change))
			if !fits {
				break
			}
			if change.Type != diff.Unchanged {
				left--
			}
		}
		if fits || !code.Empty() {
			out.WriteString(title + code.String() + summary)
		}
		if !fits {
			fmt.Fprintf(&out, "%s left out to fit a comment.\n\n", countChanges(left))
			break
		}
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// blockLines returns a change's lines for a diff block. It writes ! for ~, which highlighters know as a modification.
func blockLines(change diff.Change) string {
	heading, lines := describe(change)
	if change.Type == diff.Modified {
		heading = "!" + heading[1:]
	}
	return strings.Join(append([]string{heading}, lines...), "\n") + "\n"
}
