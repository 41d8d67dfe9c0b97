package markup

import "strings"

// CommentLimit is what a pull-request comment may hold. It is counted in
// bytes, which are never fewer than characters.
const CommentLimit = 60_000

// CodeBlock is a fenced diff block of at most MaxBytes bytes.
type CodeBlock struct {
	MaxBytes int
	text     strings.Builder
	// ticks is the length of the fence, which must be longer than any run of backticks in text.
	ticks int
}

// Add appends whole lines if they all fit, and reports whether they did.
func (c *CodeBlock) Add(lines string) bool {
	ticks := max(c.ticks, 3, longestTicks(lines)+1)
	if c.text.Len()+len(lines)+2*ticks+len("diff\n\n\n") > c.MaxBytes {
		return false
	}
	c.text.WriteString(lines)
	c.ticks = ticks
	return true
}

// Empty reports whether nothing was added.
func (c *CodeBlock) Empty() bool { return c.text.Len() == 0 }

// String returns the block and a blank line, or nothing if it is empty.
func (c *CodeBlock) String() string {
	if c.Empty() {
		return ""
	}
	fence := strings.Repeat("`", c.ticks)
	return fence + "diff\n" + c.text.String() + fence + "\n\n"
}

// CodeSpan returns one line of text as inline code, whatever backticks it holds.
func CodeSpan(text string) string {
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

// CodeCell is CodeSpan for a cell of a table, which a pipe would end even inside code.
// Parsers disagree on a backslash before an escaped pipe, so such a pipe is spelt by its code point.
func CodeCell(text string) string {
	return CodeSpan(strings.NewReplacer(`\|`, `\\u007c`, `|`, `\|`).Replace(text))
}
