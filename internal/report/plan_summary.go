package report

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/sys/markup"
)

// summaryLine is one of a plan's last lines. It is a sentence, or a label and the releases that it applies to.
type summaryLine struct {
	text     string
	releases []string
}

func (s summaryLine) String() string {
	if len(s.releases) == 0 {
		return s.text
	}
	return s.text + ": " + document.Printable(strings.Join(s.releases, ", ")) + "."
}

// markdown names the releases that fit in so many bytes, and counts the others.
func (s summaryLine) markdown(room int) string {
	if len(s.releases) == 0 {
		return s.text
	}
	shown := takeWithin(s.releases, ", ", room)
	names := document.Printable(strings.Join(shown, ", "))
	if len(shown) > 0 {
		names = markup.CodeSpan(names)
	}
	return s.text + ": " + andCount(names, " ", len(s.releases)-len(shown)) + "."
}

func planSummary(p plan.Preview) (lines []summaryLine) {
	say := func(text string) { lines = append(lines, summaryLine{text: text}) }
	switch {
	case !p.Changed:
		say("Nothing has changed, so there would be no new revision.")
	case p.Summary == plan.Summary{}:
		say("No object would change. The revision would record new values, hooks or a new version.")
	case p.Summary.Refused > 0:
		say(fmt.Sprintf("The server would refuse %d object(s), so nothing would be applied.", p.Summary.Refused))
	}
	if p.ManagedBy.Foreign {
		say(p.ManagedBy.Title + " manages this release; hull could apply this after hull adopt.")
	}
	return append(lines, planCounts(p.Summary))
}

func stackSummary(stack plan.Stack) []summaryLine {
	var unchanged, undecided, unresolved, managedByHelm, left []string
	for _, p := range stack.Releases {
		switch {
		case p.Undecided():
			undecided = append(undecided, p.Name)
		case p.Unresolved:
			unresolved = append(unresolved, p.Name)
		case !p.Changed:
			unchanged = append(unchanged, p.Name)
		}
		if p.ManagedBy.Foreign {
			managedByHelm = append(managedByHelm, p.Name)
		}
	}
	for _, gone := range stack.Left {
		left = append(left, gone.Name+" in namespace "+gone.Namespace)
	}
	lines := slices.DeleteFunc([]summaryLine{
		{"Not covered, because of an error", stack.Unplanned},
		{"Not fully compared, for lack of keys", undecided},
		{"Compared without the secrets of their ref+ addresses", unresolved},
		{"Unchanged", unchanged},
		{"Managed by Helm, so apply needs --adopt", managedByHelm},
		{"No longer in the file, so apply --prune would uninstall", left},
	}, func(line summaryLine) bool { return len(line.releases) == 0 })
	if stack.Summary.Refused > 0 {
		lines = append(lines, summaryLine{text: fmt.Sprintf("The server would refuse %d object(s).", stack.Summary.Refused)})
	}
	return append(lines, planCounts(stack.Summary))
}

func planCounts(s plan.Summary) summaryLine {
	return summaryLine{text: fmt.Sprintf("Plan: %d to add, %d to change, %d to destroy.", s.Add, s.Change, s.Destroy)}
}
