package report

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/timeline"
	"hull.dev/hull/internal/sys/markup"
)

// Timeline writes what has changed, as Text, Markdown or JSON.
func Timeline(w io.Writer, t timeline.Timeline, format Format) error {
	var out string
	switch format {
	case Text:
		out = timelineAsText(t)
	case Markdown:
		out = timelineAsMarkdown(t)
	default:
		return Data(w, format, t)
	}
	_, err := io.WriteString(w, out)
	return err
}

const untimedTitle = "These edits stand, and nothing says when they were made"

// event is an entry in words, which are safe for a terminal.
type event struct {
	when, release, what, by string
	details                 []string
}

func eventsOf(t timeline.Timeline) (timed, untimed []event) {
	all := slices.Concat(t.Entries, t.Untimed)
	manyNamespaces := slices.ContainsFunc(all, func(e timeline.Entry) bool { return e.Namespace != all[0].Namespace })
	events := make([]event, len(all))
	for i, e := range all {
		name := cmp.Or(e.Release, "-")
		if manyNamespaces && e.Namespace != "" {
			name = e.Namespace + "/" + name
		}
		events[i] = event{
			when: e.Time.Format(time.RFC3339), release: document.Printable(name), what: document.Printable(headline(e)),
			by: document.Printable(authorOf(e)),
		}
		for _, line := range detailsOf(e) {
			events[i].details = append(events[i].details, document.Printable(line))
		}
	}
	return events[:len(t.Entries)], events[len(t.Entries):]
}

func authorOf(e timeline.Entry) string {
	if e.Client == "" || e.By.Name() == "" {
		return e.By.Name() + e.Client
	}
	return e.By.Name() + ", from " + e.Client
}

// gitHash matches a whole commit, of which a reader needs only the start.
var gitHash = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([0-9a-f]{7})[0-9a-f]{33,}$`) })

func headline(e timeline.Entry) string {
	text := e.Action
	switch e.Type {
	case timeline.Revision:
		if e.Revision > 0 {
			text = fmt.Sprintf("revision %d, %s %s", e.Revision, e.Action, packagesOf(e))
		}
	case timeline.Sync:
		joint := " to "
		for _, source := range e.Sources {
			text += joint + gitHash().ReplaceAllString(source, "$1")
			joint = " and "
		}
	default:
		text += " " + e.Object.String()
	}
	if e.Outcome == "" || e.Outcome == timeline.Stands {
		return text
	}
	return strings.TrimSpace(text) + ": " + string(e.Outcome)
}

func packagesOf(e timeline.Entry) string {
	now := strings.TrimSpace(e.Package.Name + " " + e.Package.Version)
	switch e.Previous.Name {
	case "":
		return now
	case e.Package.Name:
		return e.Previous.Name + " " + e.Previous.Version + arrow + e.Package.Version
	}
	return e.Previous.Name + " " + e.Previous.Version + arrow + now
}

func detailsOf(e timeline.Entry) (lines []string) {
	if e.Commit.ID != "" {
		lines = append(lines, "commit "+e.Commit.String())
	}
	for _, image := range e.Images {
		change := cmp.Or(image.To, "(removed)")
		if image.From != "" {
			change = image.From + arrow + change
		}
		lines = append(lines, "image of "+image.Object.String()+": "+change)
	}
	if len(e.Values) > 0 {
		const room = 100
		lines = append(lines, "values: "+joinWithin(e.Values, ", ", room))
	}
	for _, f := range e.Fields {
		line := f.Path
		if e.Type == timeline.Edit {
			const longest = 120
			line += ": " + markup.Clip(outline(f.State), longest) + arrow + markup.Clip(outline(f.Running), longest)
		}
		if f.Detail != "" {
			line += " (" + f.Detail + ")"
		}
		lines = append(lines, line)
	}
	if e.Detail != "" {
		lines = append(lines, e.Detail)
	}
	return lines
}

// timelineSummary has no text from the cluster.
func timelineSummary(t timeline.Timeline) []string {
	lines := []string{fmt.Sprintf("%s since %s.", markup.Count(len(t.Entries), "change"), t.Since.Format(time.RFC3339))}
	if len(t.Untimed) > 0 {
		lines[0] += fmt.Sprintf(" %d more may be as recent.", len(t.Untimed))
	}
	if t.OlderEdits > 0 {
		lines = append(lines, fmt.Sprintf("hull drift also shows %s from before that.", markup.Count(t.OlderEdits, "edit")))
	}
	return lines
}

// notKnown lists the limits, and the start of what could not be read. A user with few rights may not list dozens of kinds.
func notKnown(t timeline.Timeline) (lines []string) {
	const most = 10
	lines = slices.Clone(t.Limits)
	for _, what := range t.Unreadable[:min(len(t.Unreadable), most)] {
		lines = append(lines, "Not read: "+what)
	}
	if more := len(t.Unreadable) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("Not read: %d more, which -o json lists", more))
	}
	for i, line := range lines {
		lines[i] = document.Printable(line)
	}
	return lines
}

func timelineAsText(t timeline.Timeline) string {
	timed, untimed := eventsOf(t)
	width := 0
	for _, e := range slices.Concat(timed, untimed) {
		width = max(width, utf8.RuneCountInString(e.release))
	}
	var out strings.Builder
	write := func(start string, e event) {
		start = fmt.Sprintf("%s  %-*s  ", start, width, e.release)
		out.WriteString(start + e.what)
		if e.by != "" {
			out.WriteString("  (by " + e.by + ")")
		}
		for _, line := range e.details {
			out.WriteString("\n" + strings.Repeat(" ", utf8.RuneCountInString(start)+2) + line)
		}
		out.WriteString("\n")
	}
	for _, e := range timed {
		write(e.when, e)
	}
	if len(timed) > 0 {
		out.WriteString("\n")
	}
	if len(untimed) > 0 {
		out.WriteString(untimedTitle + ":\n")
		for _, e := range untimed {
			write("", e)
		}
		out.WriteString("\n")
	}
	out.WriteString(strings.Join(timelineSummary(t), "\n") + "\n\nWhat cannot be known:\n")
	for _, line := range notKnown(t) {
		out.WriteString("  " + line + "\n")
	}
	return out.String()
}

// plainSentence matches a line in which Markdown finds nothing, not even a link.
var plainSentence = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Z][A-Za-z0-9 ,':-]{0,300}\.$`) })

// timelineAsMarkdown fits a comment. It keeps the newest entries, and counts those that it leaves out.
func timelineAsMarkdown(t timeline.Timeline) string {
	timed, untimed := eventsOf(t)
	ending := strings.Join(timelineSummary(t), "\n\n") + "\n\nWhat cannot be known:\n\n"
	for _, line := range notKnown(t) {
		if !plainSentence().MatchString(line) {
			const longest = 300
			line = markup.CodeSpan(markup.Clip(line, longest))
		}
		ending += "- " + line + "\n"
	}
	const headings = 1000
	room := markup.CommentLimit - len(ending) - headings
	standing := eventTable(untimed, false, room/4)
	if standing != "" {
		standing = untimedTitle + ":\n\n" + standing
	}
	return eventTable(timed, true, room-len(standing)) + standing + ending
}

func eventTable(events []event, hasTimes bool, room int) string {
	if len(events) == 0 {
		return ""
	}
	cell := func(text string) string {
		if text == "" {
			return ""
		}
		return markup.CodeCell(text)
	}
	header := "| Release | What | By |\n|---|---|---|\n"
	if hasTimes {
		header = "| When | Release | What | By |\n|---|---|---|---|\n"
	}
	var rows []string
	for _, e := range slices.Backward(events) {
		const roomOfCell = 2000
		what := []string{cell(e.what)}
		for _, line := range e.details {
			what = append(what, cell(line))
		}
		row := fmt.Sprintf("| %s | %s | %s |\n", cell(e.release), joinWithin(what, "<br>", roomOfCell), cell(e.by))
		if hasTimes {
			row = "| " + e.when + " " + row
		}
		if room -= len(row); room < 0 {
			break
		}
		rows = append(rows, row)
	}
	slices.Reverse(rows)
	table := header + strings.Join(rows, "") + "\n"
	if left := len(events) - len(rows); left > 0 {
		return fmt.Sprintf("Left out to fit a comment: the first %d of %d. The other formats have them all.\n\n", left, len(events)) + table
	}
	return table
}
