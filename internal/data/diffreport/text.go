package diffreport

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/sys/markup"
)

func asText(sections []compare.Section, directories bool, painter markup.Painter) []byte {
	if len(sections) == 0 && !directories {
		sections = []compare.Section{{}}
	}
	colors := map[diff.Type]markup.Color{
		diff.Added: markup.Green, diff.Removed: markup.Red, diff.Modified: markup.Yellow, diff.Unchanged: markup.Grey,
	}
	var out bytes.Buffer
	for _, section := range sections {
		if name := section.Name(); name != "" {
			out.WriteString(document.Printable(name) + "\n")
		}
		for _, change := range section.Changes {
			heading, lines := describe(change)
			out.WriteString(painter.Paint(colors[change.Type], heading) + "\n")
			for _, line := range lines {
				out.WriteString("    " + painter.DiffLine(line) + "\n")
			}
		}
		out.WriteString(summaryLine(compare.Summarize(section)) + "\n")
	}
	return out.Bytes()
}

func summaryLine(s compare.Summary) string {
	return fmt.Sprintf("%s (%d added, %d removed, %d modified)", countChanges(s.Total()), s.Added, s.Removed, s.Modified)
}

func countChanges(n int) string {
	if n == 1 {
		return "1 change"
	}
	return fmt.Sprintf("%d changes", n)
}

// describe returns a change's line, and the line diff that goes under it, if any.
func describe(c diff.Change) (heading string, lines []string) {
	path := c.Path.String()
	switch {
	case c.Type == diff.Added:
		return "+ " + path + ": " + c.New.String(), nil
	case c.Type == diff.Removed:
		return "- " + path + ": " + c.Old.String(), nil
	case c.Type == diff.Unchanged:
		return "= " + path, nil
	case c.Order:
		return "~ " + path + ": order " + describeOrder(c.Old.Items, c.New.Items), nil
	case c.Old.Is(document.Number) && document.Equal(c.Old, c.New): // Only the spelling differs, which JSON might hide.
		return "~ " + path + ": " + c.Old.Text + " → " + c.New.Text, nil
	}
	if old, new, ok := embeddedJSON(c); ok {
		lines = diff.Lines(string(old.IndentedJSON()), string(new.IndentedJSON()))
		if len(lines) == 0 {
			return "~ " + path + ": (json, layout only)", nil
		}
		return "~ " + path + ": (json)", lines
	}
	bothStrings := c.Old.Is(document.String) && c.New.Is(document.String)
	multiLine := diff.MultiLine(c.Old) || diff.MultiLine(c.New)
	if bothStrings && multiLine {
		return "~ " + path + ": (text)", diff.Lines(c.Old.Text, c.New.Text)
	}
	return "~ " + path + ": " + c.Old.String() + " → " + c.New.String(), nil
}

// describeOrder shows a long list only from the first place where it differs.
func describeOrder(old, new []*document.Node) string {
	const shown = 20
	same := 0
	if max(len(old), len(new)) > shown {
		for same < min(len(old), len(new)) && document.Equal(old[same], new[same]) {
			same++
		}
	}
	spell := func(keys []*document.Node) string {
		text := document.NewList(keys[same:min(len(keys), same+shown)]...).String()
		if same > 0 {
			text = "[…," + text[1:]
		}
		if len(keys) > same+shown {
			text = text[:len(text)-1] + ",…]"
		}
		return text
	}
	return spell(old) + " → " + spell(new)
}

// embeddedJSON parses both sides of a change as JSON, if one of them is a string on one line that is too long to read.
func embeddedJSON(c diff.Change) (old, new *document.Node, ok bool) {
	if !isLongLine(c.Old) && !isLongLine(c.New) {
		return nil, nil, false
	}
	old, new = parseEmbedded(c.Old), parseEmbedded(c.New)
	return old, new, old != nil && new != nil
}

func isLongLine(n *document.Node) bool {
	const readable = 80
	if !n.Is(document.String) || diff.MultiLine(n) {
		return false
	}
	return utf8.RuneCountInString(strings.TrimSuffix(n.Text, "\n")) > readable
}

// parseEmbedded returns the JSON object or array that a string holds, or nil.
func parseEmbedded(n *document.Node) *document.Node {
	documents, err := document.ParseJSON("", []byte(n.Text), document.Options{Duplicate: func(error) {}})
	if err != nil || len(documents) != 1 {
		return nil
	}
	if documents[0].IsScalar() {
		return nil
	}
	return documents[0]
}
