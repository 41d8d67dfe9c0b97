package report

import (
	"fmt"
	"strings"

	"hull.dev/hull/internal/sys/markup"
)

const leftOutNote = "Left out to fit a comment: %d of %d findings. The text and JSON formats have them all.\n\n"

// asMarkdown keeps all of users' text inside code, where it means nothing. What
// does not fit a comment is counted, and the summary is always there.
func asMarkdown(sections []section, summary []string) string {
	ending := strings.Join(summary, "\n\n") + "\n"
	const digits = 40 // of the note's two numbers
	room := markup.CommentLimit - len(ending) - len(leftOutNote) - digits

	var out strings.Builder
	shown, total := 0, 0
	for _, s := range sections {
		title := "### " + markup.CodeSpan(s.title) + "\n\n"
		code := markup.CodeBlock{MaxBytes: room - out.Len() - len(title)}
		for _, b := range s.blocks {
			shown, total = shown+addBlock(&code, b), total+b.size()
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

// addBlock returns how many findings fitted. One huge value does not crowd out those after it.
func addBlock(code *markup.CodeBlock, b block) (added int) {
	heading := b.heading + "\n"
	if len(b.entries) == 0 && code.Add(heading) {
		return 1
	}
	for _, entry := range b.entries {
		if code.Add(heading + entry) {
			heading = ""
			added = added + 1
		}
	}
	return added
}
