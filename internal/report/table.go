package report

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"hull.dev/hull/internal/sys/markup"
)

// table gives each image and object a line under its release, since columns of such names would not fit a terminal.
func (l layout) table(rows []Row) string {
	if len(rows) == 0 {
		return ""
	}
	const header, labelWidth = "RELEASE", len("uninstall") + 2
	nameWidth := len(header)
	for _, row := range rows {
		nameWidth = max(nameWidth, utf8.RuneCountInString(row.Release))
	}
	nameWidth += 3

	var out strings.Builder
	line := func(release string, c markup.Color, label, text string) {
		// A pair of images that is too wide is broken at its arrow.
		if nameWidth+labelWidth+utf8.RuneCountInString(text) > terminalWidth {
			text = strings.Replace(text, arrow, "\n"+strings.Repeat(" ", nameWidth+labelWidth-2)+"→ ", 1)
		}
		fmt.Fprintf(&out, "%-*s%s%s\n", nameWidth, release, l.Paint(c, fmt.Sprintf("%-*s", labelWidth, label)), text)
	}
	out.WriteString(l.Paint(markup.Bold, fmt.Sprintf("%-*s%s", nameWidth, header, "CHANGE")) + "\n")
	for _, row := range rows {
		line(row.Release, markup.Plain, string(row.Action), row.Versions)
		for _, image := range row.Images {
			line("", markup.Cyan, "image", image)
		}
		for _, name := range row.Restarts {
			line("", markup.Yellow, "restart", name)
		}
		for _, name := range row.Destroyed {
			line("", markup.Red, "destroy", name)
		}
	}
	return out.String() + "\n"
}

// markdownTable returns the table, as far as the limits allow, and counts the rest.
func markdownTable(rows []Row, within limits) string {
	if len(rows) == 0 {
		return ""
	}
	cell := func(items []string, room int) string {
		spans := make([]string, len(items))
		for i, item := range items {
			spans[i] = markup.CodeCell(item)
		}
		return joinWithin(spans, "<br>", room)
	}
	var out strings.Builder
	out.WriteString("| Release | Version | Images | Restarts | Destroyed |\n|---|---|---|---|---|\n")
	shown := min(len(rows), within.rows)
	for _, row := range rows[:shown] {
		fmt.Fprintf(&out, "| %s | %s %s | %s | %s | %s |\n", markup.CodeCell(row.Release), row.Action, markup.CodeCell(row.Versions),
			cell(row.Images, within.names), cell(row.Restarts, within.minor), cell(row.Destroyed, within.names))
	}
	if left := rows[shown:]; len(left) > 0 {
		var images, restarts, destroyed int
		for _, row := range left {
			images += len(row.Images)
			restarts += len(row.Restarts)
			destroyed += len(row.Destroyed)
		}
		fmt.Fprintf(&out, "| and %d more | | %d not shown | %d not shown | %d not shown |\n", len(left), images, restarts, destroyed)
	}
	return out.String() + "\n"
}
