package report

import (
	"fmt"
	"strings"

	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/sys/markup"
)

// markdown returns the lists, as far as the limits allow. Messages go inside code, since they quote users' text.
func (lists RiskLists) markdown(within limits) string {
	var out strings.Builder
	for _, list := range lists {
		out.WriteString("### " + list.Title + "\n\n")
		groups := groupsOf(list.Lines)
		shown := min(len(groups), within.rows)
		for _, group := range groups[:shown] {
			sentences, names := within.sentences, within.names
			if list.minor {
				sentences, names = within.minor, 0
			} else if group[0].Kind == risk.Destroy {
				names = within.repeats
			}
			out.WriteString(riskItems(group, sentences, names))
		}
		left := 0
		for _, group := range groups[shown:] {
			left += len(group)
		}
		if left > 0 {
			fmt.Fprintf(&out, "- and %d more\n", left)
		}
		out.WriteString("\n")
	}
	return out.String()
}

// groupsOf splits lines wherever the kind or the release changes. Each group is cut
// on its own, so that a thousand destroyed objects cannot push out one exposure.
func groupsOf(lines []RiskLine) (groups [][]RiskLine) {
	start := 0
	for i, line := range lines {
		if line.Kind != lines[start].Kind || line.Release != lines[start].Release {
			groups = append(groups, lines[start:i])
			start = i
		}
	}
	return append(groups, lines[start:])
}

// riskItems spends so many bytes on whole sentences, and so many on naming the other lines. It counts what is left then.
func riskItems(group []RiskLine, sentences, names int) string {
	lead := "- **" + string(group[0].Kind) + "**"
	if group[0].Release != "" {
		lead += " in " + markup.CodeSpan(group[0].Release)
	}
	var out strings.Builder
	var subjects []string
	for _, line := range group {
		item := lead + ": " + markup.CodeSpan(line.Text) + "\n"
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
