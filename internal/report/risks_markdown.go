package report

import (
	"fmt"
	"strings"

	"hull.dev/hull/internal/sys/markup"
)

// markdown returns the lists, as far as the limits allow. Messages go inside code, since they quote users' text.
func (r riskLists) markdown(within limits) string {
	var out strings.Builder
	for _, list := range r.lists() {
		sentences, names := within.sentences, within.names
		if list.minor {
			sentences, names = within.minor, 0
		}
		out.WriteString("### " + list.title + "\n\n")
		groups := groupsOf(list.lines)
		shown := min(len(groups), within.rows)
		for _, group := range groups[:shown] {
			out.WriteString(riskItems(group, sentences, names))
		}
		left := 0
		for _, group := range groups[shown:] {
			left += len(group)
		}
		if left > 0 {
			fmt.Fprintf(&out, "- %d more, left out to fit a comment\n", left)
		}
		out.WriteString("\n")
	}
	return out.String()
}

// groupsOf splits lines wherever the kind or the release changes. Each group is cut
// on its own, so that a thousand destroyed objects cannot push out one exposure.
func groupsOf(lines []riskLine) (groups [][]riskLine) {
	start := 0
	for i, line := range lines {
		if line.kind != lines[start].kind || line.release != lines[start].release {
			groups = append(groups, lines[start:i])
			start = i
		}
	}
	return append(groups, lines[start:])
}

// riskItems spends so many bytes on whole sentences, and so many on naming the other lines. It counts what is left then.
func riskItems(group []riskLine, sentences, names int) string {
	lead := "- **" + string(group[0].kind) + "**"
	if group[0].release != "" {
		lead += " in " + markup.CodeSpan(group[0].release)
	}
	var out strings.Builder
	var subjects []string
	for _, line := range group {
		item := lead + ": " + markup.CodeSpan(line.text) + "\n"
		if out.Len()+len(item) <= sentences {
			out.WriteString(item)
		} else {
			subjects = append(subjects, markup.CodeSpan(line.subject))
		}
	}
	if len(subjects) > 0 {
		out.WriteString(lead + ": " + joinWithin(subjects, ", ", names) + "\n")
	}
	return out.String()
}
