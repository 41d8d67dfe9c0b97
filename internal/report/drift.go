package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/markup"
	"hull.dev/hull/internal/object"
)

// Drift writes the releases' findings and one summary, in any format but Table.
// Only Text and Wide have colour.
func Drift(w io.Writer, releases []drift.Release, format Format, color bool) error {
	var out string
	summary := drift.Total(releases)
	switch format {
	case Text, Wide:
		l := layout{Painter: markup.Painter(color), authors: format == Wide}
		out = asText(l.sections(releases), summaryLines(summary), l.Painter)
	case Markdown:
		out = asMarkdown(layout{}.sections(releases), summaryLines(summary))
	default:
		return Data(w, format, struct {
			Releases []drift.Release `json:"releases"`
			Summary  drift.Summary   `json:"summary"`
		}{append([]drift.Release{}, releases...), summary})
	}
	_, err := io.WriteString(w, out)
	return err
}

func summaryLines(s drift.Summary) []string {
	counts := fmt.Sprintf("%d cluster-drift, %d pending-apply, %d orphan, %d missing, %d to-create",
		s.ClusterDrift, s.PendingApply, s.Orphan, s.Missing, s.ToCreate)
	if s.Unknown > 0 {
		counts += fmt.Sprintf(", %d unknown", s.Unknown)
	}
	lines := []string{counts + "."}
	if s.AddedByHand > 0 {
		lines = append(lines, fmt.Sprintf("%d added by hand.", s.AddedByHand))
	}
	return lines
}

const (
	pathIndent  = "      "
	valueIndent = "          "
)

type layout struct {
	markup.Painter
	authors bool
}

func (l layout) sections(releases []drift.Release) []section {
	spread := slices.ContainsFunc(releases, func(r drift.Release) bool { return r.Namespace != releases[0].Namespace })
	var sections []section
	for _, r := range releases {
		views, name := "state ↔ running", r.Name
		if r.ThreeWay {
			views = "package ↔ " + views
		}
		if spread {
			name += ", namespace " + r.Namespace
		}
		s := section{title: fmt.Sprintf("drift: %s   (release %s)", views, document.Printable(name))}
		// An orphan's fields follow its own heading, and have no package view.
		orphans := map[object.Ref]bool{}
		for _, resource := range r.Resources {
			if resource.Status == drift.Orphan {
				orphans[resource.Ref] = true
			}
			s.blocks = append(s.blocks, l.resource(resource, r.ThreeWay && !orphans[resource.Ref]))
		}
		if s.blocks = append(s.blocks, l.additions(r.Additions)...); len(s.blocks) > 0 || len(releases) == 1 {
			sections = append(sections, s)
		}
	}
	return sections
}

func (l layout) resource(r drift.Resource, threeWay bool) block {
	switch r.Status {
	case drift.Orphan:
		return l.block(markup.Red, "- removed from package", r.Ref)
	case drift.Missing:
		return l.block(markup.Red, "! missing from cluster", r.Ref)
	case drift.ToCreate:
		return l.block(markup.Green, "+ in package only", r.Ref)
	case drift.Unknown:
		b := l.block(markup.Yellow, "? unknown", r.Ref)
		b.entries = []string{pathIndent + document.Printable(r.Reason) + "\n"}
		return b
	}
	b := l.block(markup.Yellow, "~ differs", r.Ref)
	for _, f := range r.Fields {
		b.entries = append(b.entries, l.field(f, threeWay))
	}
	return b
}

func (l layout) block(c markup.Color, label string, ref object.Ref) block {
	heading := l.Paint(c, fmt.Sprintf("%-24s", label)) + " " + ref.String()
	if ref.Namespace != "" {
		heading += "  " + l.Paint(markup.Faint, "(namespace "+document.Printable(ref.Namespace)+")")
	}
	return block{heading: heading}
}

func (l layout) field(f drift.Field, threeWay bool) string {
	out := pathIndent + document.Printable(f.Path)
	if f.Order {
		out += " (order)"
	}
	if f.ClusterDrift {
		out += "  " + l.Paint(markup.Red, "⚠ cluster drift")
	}
	if f.PendingApply {
		out += "  " + l.Paint(markup.Cyan, "→ pending apply")
	}
	out += "\n"

	show, diffs := spell, ""
	if (!f.ClusterDrift || isText(f.State, f.Running)) && (!f.PendingApply || isText(f.State, f.Package)) {
		show = outline
	}
	if f.ClusterDrift {
		diffs += l.lineDiff("state → running", f.State, f.Running)
	}
	if f.PendingApply {
		diffs += l.lineDiff("state → package", f.State, f.Package)
	}
	if threeWay {
		out += labelled("package", show(f.Package))
	}
	return out + labelled("state", show(f.State)) + labelled("running", show(f.Running)) + diffs + l.author(f.ChangedBy)
}

func (l layout) lineDiff(label string, old, new *document.Node) string {
	if !isText(old, new) {
		return ""
	}
	var out strings.Builder
	out.WriteString(valueIndent + label + ":\n")
	for _, line := range diff.Lines(old.GetText(), new.GetText()) {
		out.WriteString(valueIndent + "  " + l.DiffLine(line) + "\n")
	}
	return out.String()
}

// additions gives each object one block. They come sorted by object.
func (l layout) additions(additions []drift.Addition) []block {
	var blocks []block
	for i, a := range additions {
		if i == 0 || a.Ref != additions[i-1].Ref {
			blocks = append(blocks, l.block(markup.Cyan, "+ added by hand", a.Ref))
		}
		last := &blocks[len(blocks)-1]
		last.entries = append(last.entries, pathIndent+document.Printable(a.Path)+"\n"+
			labelled("running", outline(a.Running))+l.lineDiff("state → running", nil, a.Running)+l.author(a.ChangedBy))
	}
	return blocks
}

func (l layout) author(a *drift.Author) string {
	if !l.authors || a == nil {
		return ""
	}
	text := "changed by " + a.Manager
	if a.Time != "" {
		text += " at " + a.Time
	}
	return valueIndent + l.Paint(markup.Faint, document.Printable(text)) + "\n"
}

func labelled(view, value string) string {
	return fmt.Sprintf("%s%-8s %s\n", valueIndent, view+":", value)
}
