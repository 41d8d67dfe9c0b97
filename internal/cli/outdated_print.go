package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/outdated"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/sys/markup"
)

func (o *outdatedFlags) print(app *App, found outdated.Report) error {
	app.console.clearProgress()
	for _, text := range found.Unanswered {
		app.console.Warn(text)
	}
	for i, r := range found.Releases {
		found.Releases[i] = withSourceHint(r).Masked(&app.console.masker)
	}
	if o.output != report.Table {
		return report.Data(app.Stdout, o.output, found)
	}

	var out strings.Builder
	if len(found.Releases) > 0 {
		if err := writeOutdatedTable(&out, found.Releases); err != nil {
			return err
		}
		out.WriteString("\n")
	}
	for _, r := range found.Releases {
		out.WriteString(outdatedDetails(r, o.findings.color(app)))
	}
	_, err := fmt.Fprintln(app.Stdout, out.String()+outdatedSummary(found))
	return err
}

func withSourceHint(r outdated.Release) outdated.Release {
	if r.NeedsSource {
		const hint = "name its source with --source %s/%s=ADDRESS, or add its repository with hull repo add"
		r.Reason += "\n" + fmt.Sprintf(hint, r.Namespace, r.Name)
	}
	return r
}

// writeOutdatedTable has the columns CONTEXT and DEPLOYED only if a release needs them.
func writeOutdatedTable(w io.Writer, releases []outdated.Release) error {
	var header []string
	rows := make([][]string, len(releases))
	for _, column := range []struct {
		title    string
		optional bool
		cell     func(outdated.Release) string
	}{
		{"NAME", false, func(r outdated.Release) string { return r.Name }},
		{"NAMESPACE", false, func(r outdated.Release) string { return r.Namespace }},
		{"CONTEXT", true, func(r outdated.Release) string { return r.Context }},
		{"CURRENT", false, func(r outdated.Release) string { return r.Current }},
		{"CONSTRAINT", true, func(r outdated.Release) string { return r.Constraint }},
		{"DEPLOYED", true, func(r outdated.Release) string { return r.Deployed }},
		{"LATEST", false, func(r outdated.Release) string { return textOf(r.Latest) }},
		{"SOURCE", false, func(r outdated.Release) string { return textOf(r.Source) }},
		{"STATUS", false, outdatedStatus},
	} {
		isUsed := slices.ContainsFunc(releases, func(r outdated.Release) bool { return column.cell(r) != "" })
		if column.optional && !isUsed {
			continue
		}
		header = append(header, column.title)
		for i, r := range releases {
			rows[i] = append(rows[i], cmp.Or(column.cell(r), "-"))
		}
	}
	return report.Columns(w, header, rows)
}

func outdatedStatus(r outdated.Release) string {
	switch {
	case r.Status == outdated.Risky:
		return markup.Count(len(r.Risks), "risk")
	case r.NeedsSource:
		return "no source; name it with --source"
	}
	return strings.ReplaceAll(string(r.Status), "-", " ")
}

// outdatedDetails returns what the table has no room for, and a blank line. It is empty for a release with nothing more to say.
func outdatedDetails(r outdated.Release, color bool) string {
	const indent = "  "
	var body strings.Builder
	write := func(text string) {
		for line := range strings.Lines(text) {
			body.WriteString(indent + document.Printable(strings.TrimRight(line, "\r\n")) + "\n")
		}
	}
	write(r.Reason)
	body.WriteString(report.RiskLines(r.Report, indent, color))
	for _, note := range r.Notes {
		write("note: " + note)
	}
	if body.Len() == 0 {
		return ""
	}
	heading := strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
	if r.Latest != nil {
		heading += ", " + r.Current + " → " + *r.Latest
	}
	return markup.Painter(color).Paint(markup.Bold, document.Printable(heading)+":") + "\n" + body.String() + "\n"
}

func outdatedSummary(found outdated.Report) string {
	if found.UpToDate+len(found.Releases) == 0 {
		return "There are no releases."
	}
	count := found.CountOutdated()
	summary := fmt.Sprintf("%d outdated", count)
	if found.Count(outdated.Outdated) < count {
		summary += fmt.Sprintf(" (%d safe)", found.Count(outdated.Safe))
	}
	summary += fmt.Sprintf(", %d up to date", found.UpToDate)
	if local := found.Count(outdated.Local); local > 0 {
		summary += fmt.Sprintf(", %d local", local)
	}
	if unknown := len(found.Releases) - count - found.Count(outdated.Local); unknown > 0 {
		summary += fmt.Sprintf(", %d unknown", unknown)
	}
	return summary + "."
}
