package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/envdiff"
	"hull.dev/hull/internal/sys/markup"
)

// EnvDiff writes how two places differ, as Text, Wide, Markdown, JSON or YAML.
func EnvDiff(w io.Writer, found envdiff.Report, format Format, color bool) error {
	var out strings.Builder
	switch format {
	case Text, Wide:
		l := layout{Painter: markup.Painter(color), showAuthors: format == Wide}
		if rows := EnvTable(found); len(rows) > 0 {
			if err := Columns(&out, []string{"RELEASE", "WHAT", found.From, found.To}, rows); err != nil {
				return err
			}
			out.WriteString("\n")
		}
		out.WriteString(asText(l.envSections(found), EnvSummary(found), l.Painter))
	case Markdown:
		table := envMarkdownTable(found)
		out.WriteString(table + asMarkdownWithin(markup.CommentLimit-len(table), layout{}.envSections(found), EnvSummary(found)))
	default:
		return Data(w, format, found)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// EnvTable returns the releases that only one place has, and the chart versions and images that differ.
// Each row has a release, what differs, and that in each place.
func EnvTable(found envdiff.Report) (rows [][]string) {
	for _, r := range found.Releases {
		name := nameAmong(found, r)
		if r.From == nil || r.To == nil {
			rows = append(rows, []string{name, "release", packageOf(r.From), packageOf(r.To)})
			continue
		}
		if !r.From.Package.SameNameAndVersion(r.To.Package) {
			rows = append(rows, []string{name, "chart", packageOf(r.From), packageOf(r.To)})
		}
		if r.From.Trouble+r.To.Trouble != "" {
			rows = append(rows, []string{name, "status", cmp.Or(r.From.Trouble, "deployed"), cmp.Or(r.To.Trouble, "deployed")})
		}
		for _, image := range r.Images {
			rows = append(rows, []string{name, "image of " + image.Object.String(), cmp.Or(image.From, absent), cmp.Or(image.To, absent)})
		}
	}
	return rows
}

func packageOf(d *envdiff.Deployed) string {
	if d == nil {
		return absent
	}
	return strings.TrimSpace(d.Package.Name + " " + d.Package.Version)
}

// nameAmong has the release's namespace only if another release has its name, and both names if it has two.
func nameAmong(found envdiff.Report, r envdiff.Release) string {
	name := r.Name
	if r.From != nil && r.From.Name != name {
		name = r.From.Name + " ↔ " + name
	}
	isNamesake := func(other envdiff.Release) bool {
		isOther := other.From != r.From || other.To != r.To
		return isOther && other.Name == r.Name
	}
	if slices.ContainsFunc(found.Releases, isNamesake) {
		return cmp.Or(r.To, r.From).Namespace + "/" + name
	}
	return name
}

func envMarkdownTable(found envdiff.Report) string {
	rows := EnvTable(found)
	if len(rows) == 0 {
		return ""
	}
	lines := make([]string, len(rows))
	cell := func(text string) string { return markup.CodeCell(document.Printable(text)) }
	for i, row := range rows {
		lines[i] = fmt.Sprintf("| %s | %s | %s | %s |", cell(row[0]), cell(row[1]), cell(row[2]), cell(row[3]))
	}
	header := fmt.Sprintf("| Release | What | %s | %s |\n|---|---|---|---|\n", cell(found.From), cell(found.To))
	return header + joinWithin(lines, "\n", markup.CommentLimit/3) + "\n\n"
}

// EnvSummary returns the last lines of a comparison. They have no text of the user's.
func EnvSummary(found envdiff.Report) []string {
	s := found.Summary
	counts := fmt.Sprintf("Compared %s: %d same, %d different, %d on one side only",
		markup.Count(s.Same+s.Differ+s.OnlyFrom+s.OnlyTo+s.Unknown, "release"), s.Same, s.Differ, s.OnlyFrom+s.OnlyTo)
	if s.Unknown > 0 {
		counts += fmt.Sprintf(", %d unknown", s.Unknown)
	}
	lines := []string{counts + "."}
	if s.HandEdits > 0 {
		lines = append(lines, markup.Count(s.HandEdits, "hand edit")+".")
	}
	if s.ByNamespace > 0 {
		lines = append(lines, "Left out, since only the namespace or the name differs: "+markup.Count(s.ByNamespace, "field")+".")
	}
	return lines
}

func (l layout) envSections(found envdiff.Report) (sections []section) {
	places := envLayout{l, document.Printable(found.From), document.Printable(found.To)}
	for _, r := range found.Releases {
		s := section{title: fmt.Sprintf("compare: %s ↔ %s   (release %s)", places.from, places.to, document.Printable(nameAmong(found, r)))}
		if len(r.Values) > 0 {
			s.blocks = append(s.blocks, block{heading: l.heading(markup.Yellow, "~ differs", "values"), entries: places.fields(r.Values)})
		}
		for _, resource := range r.Resources {
			s.blocks = append(s.blocks, places.resource(resource))
		}
		if l.showAuthors && len(r.ByNamespace) > 0 {
			b := block{heading: l.Paint(markup.Faint, "= left out, since only the namespace or the name differs")}
			for _, field := range r.ByNamespace {
				b.entries = append(b.entries, pathIndent+document.Printable(field)+"\n")
			}
			s.blocks = append(s.blocks, b)
		}
		if len(s.blocks) > 0 {
			sections = append(sections, s)
		}
	}
	return append(sections, l.notCovered(found.Unreadable)...)
}

// envLayout lays out the differences between two places, which it has the names of.
type envLayout struct {
	layout
	from, to string
}

func (l envLayout) resource(r envdiff.Resource) block {
	if r.Status == envdiff.Differs {
		return block{heading: l.heading(markup.Yellow, "~ differs", r.String()), entries: l.fields(r.Fields)}
	}
	color, label, other := markup.Red, "- only in "+l.from, l.to
	if r.Status == envdiff.OnlyTo {
		color, label, other = markup.Green, "+ only in "+l.to, l.from
	}
	b := block{heading: l.heading(color, label, r.String())}
	if r.Deleted {
		b.entries = []string{pathIndent + l.Paint(markup.Red, "⚠ deleted by hand in "+other) + "\n"}
	}
	return b
}

func (l envLayout) fields(fields []envdiff.Field) (entries []string) {
	width := max(len(l.from), len(l.to)) + 1
	side := func(place string, value *document.Node, isLineDiff bool, edit *drift.Author) string {
		text := Spell(value)
		if isLineDiff {
			text = outline(value)
		}
		if edit != nil {
			text += "  " + l.Paint(markup.Red, "⚠ hand edit")
		}
		line := fmt.Sprintf("%s%-*s %s\n", valueIndent, width, place+":", text)
		if edit != nil && edit.Manager != "" {
			line += l.author(edit)
		}
		return line
	}
	for _, f := range fields {
		out := pathIndent + document.Printable(f.Path)
		if f.Order {
			out += " (order)"
		}
		isLineDiff := isText(f.From, f.To)
		out += "\n" + side(l.from, f.From, isLineDiff, f.FromEdit) + side(l.to, f.To, isLineDiff, f.ToEdit)
		entries = append(entries, out+l.lineDiff(l.from+arrow+l.to, f.From, f.To))
	}
	return entries
}
