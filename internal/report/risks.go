package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/sys/markup"
)

// RiskLines returns one release's risks for a terminal, then what was not checked, and then the accepted risks.
// It has no heading. Each line starts with indent and ends with a newline, and a report with nothing to say gives "".
func RiskLines(risks risk.Report, indent string, color bool) string {
	l := layout{Painter: markup.Painter(color)}
	var out strings.Builder
	for _, list := range riskListsOf(risks) {
		for _, line := range list.Lines {
			out.WriteString(l.hanging(indent, list.color, string(line.Kind), list.prefix+line.Text))
		}
	}
	return out.String()
}

// RiskLine is a risk, or a kind that was not checked, with its texts made printable.
type RiskLine struct {
	Kind risk.Kind
	// Release is empty unless the report is of a stack.
	Release string
	Text    string
	// subject is the value or the object, which stands for the text where a comment has no room for that.
	subject string
}

// riskLines collects the risks of one release or of many.
type riskLines struct {
	found, unchecked, accepted []RiskLine
}

func (r *riskLines) add(release string, report risk.Report) {
	for _, found := range report.Risks {
		r.found = append(r.found, RiskLine{found.Kind, release, document.Printable(found.Message), subjectOf(found)})
	}
	for _, unchecked := range report.Unchecked {
		text := document.Printable(unchecked.Message)
		r.unchecked = append(r.unchecked, RiskLine{unchecked.Kind, release, text, markup.Clip(text, longestSubject)})
	}
	for _, accepted := range report.Accepted {
		r.accepted = append(r.accepted, RiskLine{accepted.Kind, release, acceptance(accepted), subjectOf(accepted)})
	}
}

// longestSubject is how much of a message stands for it, where it is about no one value or object.
const longestSubject = 80

func subjectOf(r risk.Risk) string {
	switch {
	case r.Value != "":
		return document.Printable(r.Value)
	case r.Object.Kind != "":
		return r.Object.String()
	}
	return markup.Clip(document.Printable(r.Message), longestSubject)
}

// acceptance says what is accepted, and why.
func acceptance(r risk.Risk) string {
	if r.AcceptedBy == nil {
		return subjectOf(r)
	}
	why := r.AcceptedBy.Reason
	if r.AcceptedBy.Until != "" {
		why += ", until " + r.AcceptedBy.Until
	}
	return subjectOf(r) + ": " + document.Printable(why+" ("+r.AcceptedBy.At+")")
}

// RiskList is one of the three lists, as it is shown.
type RiskList struct {
	Title string
	// prefix does the title's job where there is none.
	prefix string
	color  markup.Color
	Lines  []RiskLine
	// minor says that a comment may count the lines, to make room for what matters more.
	minor bool
}

// RiskLists are the risks, what was not checked, and the accepted risks.
type RiskLists []RiskList

// riskListsOf is for a report about one release, whose lines need not name it.
func riskListsOf(report risk.Report) RiskLists {
	var lines riskLines
	lines.add("", report)
	return lines.lists()
}

// lists returns those that are not empty. Each is in the order of the kinds, and then of the releases.
func (r riskLines) lists() RiskLists {
	byKind := func(lines []RiskLine) []RiskLine {
		return slices.SortedStableFunc(slices.Values(lines), func(a, b RiskLine) int {
			return cmp.Compare(slices.Index(risk.Kinds, a.Kind), slices.Index(risk.Kinds, b.Kind))
		})
	}
	lists := RiskLists{
		{Title: markup.Count(len(r.found), "risk"), color: markup.Red, Lines: byKind(r.found)},
		{Title: "Not checked", prefix: "not checked: ", color: markup.Yellow, Lines: byKind(r.unchecked)},
		{Title: "Accepted", prefix: "accepted: ", color: markup.Faint, Lines: byKind(r.accepted), minor: true},
	}
	return slices.DeleteFunc(lists, func(list RiskList) bool { return len(list.Lines) == 0 })
}

// risks returns the lists as text, each with a blank line after it.
func (l layout) risks(lists RiskLists) string {
	var out strings.Builder
	for _, list := range lists {
		out.WriteString(l.Paint(markup.Bold, list.Title+":") + "\n")
		for _, line := range list.Lines {
			text := line.Text
			if line.Release != "" {
				text = line.Release + ": " + text
			}
			out.WriteString(l.hanging("  ", list.color, string(line.Kind), text))
		}
		out.WriteString("\n")
	}
	return out.String()
}

// terminalWidth is where sentences are wrapped. It is fixed, so that a log and a terminal get the same lines.
const terminalWidth = 100

// hanging puts a label before a text, and wraps the text beside it.
func (l layout) hanging(indent string, c markup.Color, label, text string) string {
	const labelWidth = len(risk.UnusedValue) + 2
	var out strings.Builder
	lead := l.Paint(c, fmt.Sprintf("%-*s", labelWidth, label))
	for _, line := range markup.Wrap(text, terminalWidth-len(indent)-labelWidth) {
		out.WriteString(indent + lead + line + "\n")
		lead = strings.Repeat(" ", labelWidth)
	}
	return out.String()
}
