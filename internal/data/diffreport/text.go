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
	case c.Old.Is(document.Number) && document.Equal(c.Old, c.New):
		return "~ " + path + ": " + c.Old.Text + " → " + c.New.Text, nil
	}
	if old, new, ok := embeddedJSON(c); ok {
		if lines = diff.Lines(string(old.IndentedJSON()), string(new.IndentedJSON())); len(lines) == 0 {
			return "~ " + path + ": (json, layout only)", nil
		}
		return "~ " + path + ": (json)", lines
	}
	if c.Old.Is(document.String) && c.New.Is(document.String) && (diff.MultiLine(c.Old) || diff.MultiLine(c.New)) {
		return "~ " + path + ": (text)", diff.Lines(c.Old.Text, c.New.Text)
	}
	return "~ " + path + ": " + c.Old.String() + " → " + c.New.String(), nil
}

// describeOrder shows a long list only from the first place where it differs.
func describeOrder(old, new []*document.Node) string {
	const shown = 20
	same := 0
	for max(len(old), len(new)) > shown && same < min(len(old), len(new)) && document.Equal(old[same], new[same]) {
		same++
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

// embeddedJSON parses two strings of JSON, if one of them is too long a line to read.
func embeddedJSON(c diff.Change) (old, new *document.Node, ok bool) {
	const readable = 80
	long := func(n *document.Node) bool {
		return n.Is(document.String) && !diff.MultiLine(n) && utf8.RuneCountInString(strings.TrimSuffix(n.Text, "\n")) > readable
	}
	parse := func(n *document.Node) *document.Node {
		documents, err := document.ParseJSON("", []byte(n.Text), document.Options{Duplicate: func(error) {}})
		if err != nil || len(documents) != 1 || documents[0].IsScalar() {
			return nil
		}
		return documents[0]
	}
	if !long(c.Old) && !long(c.New) {
		return nil, nil, false
	}
	old, new = parse(c.Old), parse(c.New)
	return old, new, old != nil && new != nil
}
