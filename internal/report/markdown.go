package report

import (
	"fmt"
	"strings"
)

const (
	// commentLimit is what a pull-request comment may hold. It is counted in
	// bytes, which are never fewer than characters.
	commentLimit = 60_000
	leftOutNote  = "Left out to fit a comment: %d of %d findings. The text and JSON formats have them all.\n\n"
)

// asMarkdown keeps all of users' text inside code, where it means nothing. What
// does not fit a comment is counted, and the summary is always there.
func asMarkdown(sections []section, summary []string) string {
	ending := strings.Join(summary, "\n\n") + "\n"
	const digits = 40 // of the note's two numbers
	room := commentLimit - len(ending) - len(leftOutNote) - digits

	var out strings.Builder
	shown, total := 0, 0
	for _, s := range sections {
		title := "### " + codeSpan(s.title) + "\n\n"
		code := codeBlock{room: room - out.Len() - len(title)}
		for _, b := range s.blocks {
			shown, total = shown+code.addBlock(b), total+b.size()
		}
		if code.text.Len() > 0 {
			out.WriteString(title + code.String())
		} else if len(s.blocks) == 0 && code.room >= 0 {
			out.WriteString(title)
		}
	}
	if shown < total {
		fmt.Fprintf(&out, leftOutNote, total-shown, total)
	}
	return out.String() + ending
}

// codeBlock is a fenced block of at most room bytes.
type codeBlock struct {
	text        strings.Builder
	room, ticks int
}

// addBlock returns how many findings fitted. One huge value does not crowd out those after it.
func (c *codeBlock) addBlock(b block) (added int) {
	heading := b.heading + "\n"
	if len(b.entries) == 0 && c.add(heading) {
		return 1
	}
	for _, entry := range b.entries {
		if c.add(heading + entry) {
			heading, added = "", added+1
		}
	}
	return added
}

func (c *codeBlock) add(lines string) bool {
	ticks := max(c.ticks, 3, longestTicks(lines)+1)
	if c.text.Len()+len(lines)+2*ticks+len("diff\n\n\n") > c.room {
		return false
	}
	c.text.WriteString(lines)
	c.ticks = ticks
	return true
}

func (c *codeBlock) String() string {
	fence := strings.Repeat("`", c.ticks)
	return fence + "diff\n" + c.text.String() + fence + "\n\n"
}

// codeSpan takes one line of text.
func codeSpan(text string) string {
	ticks := strings.Repeat("`", longestTicks(text)+1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func longestTicks(text string) (longest int) {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}
