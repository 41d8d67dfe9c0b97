package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/sys/markup"
)

// Drift writes the findings and one summary, as Text, Wide, Markdown, JSON or YAML. Only the first two have colour.
// A new format of hull drift gets a case here.
func Drift(w io.Writer, report drift.Report, format Format, color bool) error {
	var out string
	switch format {
	case Text, Wide:
		l := layout{Painter: markup.Painter(color), showAuthors: format == Wide}
		out = asText(l.sections(report), summaryLines(report), l.Painter)
	case Markdown:
		out = asMarkdown(layout{}.sections(report), summaryLines(report))
	default:
		return Data(w, format, report)
	}
	_, err := io.WriteString(w, out)
	return err
}

func summaryLines(report drift.Report) (lines []string) {
	if c := report.Coverage; c != nil {
		lines = append(lines, fmt.Sprintf("Covered %s and %s.", markup.Count(c.Releases, "release"), markup.Count(c.Objects, "object")))
		lines = append(lines, c.Limits...)
	}
	s := report.Summary
	counts := fmt.Sprintf("%d cluster-drift, %d pending-apply, %d orphan, %d missing, %d to-create",
		s.ClusterDrift, s.PendingApply, s.Orphan, s.Missing, s.ToCreate)
	if s.Unknown > 0 {
		counts += fmt.Sprintf(", %d unknown", s.Unknown)
	}
	lines = append(lines, counts+".")
	if s.AddedByHand > 0 {
		lines = append(lines, fmt.Sprintf("%d added by hand.", s.AddedByHand))
	}
	if s.NeedsRestart > 0 {
		lines = append(lines, markup.Count(s.NeedsRestart, "workload")+" to restart.")
	}
	if s.OutOfSync > 0 {
		lines = append(lines, fmt.Sprintf("%d out of sync.", s.OutOfSync))
	}
	if s.Accepted > 0 {
		lines = append(lines, fmt.Sprintf("%d accepted.", s.Accepted))
	}
	if s.Unmanaged > 0 {
		lines = append(lines, fmt.Sprintf("%d unmanaged.", s.Unmanaged))
	}
	return lines
}

func (l layout) sections(report drift.Report) []section {
	releases := report.Releases
	manyNamespaces := slices.ContainsFunc(releases, func(r drift.Release) bool { return r.Namespace != releases[0].Namespace })
	var sections []section
	for _, r := range releases {
		s := section{title: driftTitle(r, manyNamespaces), blocks: l.findings(r)}
		// Among many releases, a clean one gets no section.
		if len(s.blocks) > 0 || len(releases) == 1 {
			sections = append(sections, s)
		}
	}
	return append(sections, l.outsideReleases(report)...)
}

func driftTitle(r drift.Release, withNamespace bool) string {
	views := "state ↔ running"
	if r.ThreeWay {
		views = "package ↔ " + views
	}
	name := r.ManagedBy.Unit + " " + r.Name
	if r.ManagedBy == object.Kubectl && r.ThreeWay {
		name = "manifests " + r.Name + ", which have no release"
	}
	if withNamespace && r.Namespace != "" {
		name += ", namespace " + r.Namespace
	}
	if r.Context != "" {
		name += ", context " + r.Context
	}
	if r.DrivenBy != "" {
		name += ", driven by " + r.DrivenBy
	}
	return fmt.Sprintf("drift: %s   (%s)", views, document.Printable(name))
}

func (l layout) findings(r drift.Release) (blocks []block) {
	if r.OutdatedBy != nil {
		blocks = append(blocks, l.outdated(r.OutdatedBy))
	}
	// A tool with no record may leave no state to compare with, so always say who set a field.
	l.showAuthors = l.showAuthors || r.ManagedBy.Recordless
	// An orphan's fields follow its own heading, and have no package view.
	orphans := map[object.Ref]bool{}
	for _, resource := range r.Resources {
		if resource.Status == drift.Orphan {
			orphans[resource.Ref] = true
		}
		isInPackage := !orphans[resource.Ref] && resource.Workload == nil
		blocks = append(blocks, l.resource(resource, r.ThreeWay && isInPackage))
	}
	return slices.Concat(blocks, l.additions(r.Additions), l.restarts(r), l.outOfSync(r.OutOfSync),
		l.accepted(r.Accepted), l.unevaluated(r.Unevaluated), l.uncompared(r.Uncompared))
}

func (l layout) resource(r drift.Resource, threeWay bool) block {
	switch r.Status {
	case drift.Orphan:
		return l.block(markup.Red, "- removed from package", r.Ref)
	case drift.Missing:
		b := l.block(markup.Red, "! missing from cluster", r.Ref)
		if r.ChangedBy != nil {
			b.entries = []string{pathIndent + l.byline("deleted", *r.ChangedBy)}
		}
		return b
	case drift.LeftOver:
		return l.block(markup.Red, "! left by a failed run", r.Ref)
	case drift.ToCreate:
		return l.block(markup.Green, "+ in package only", r.Ref)
	case drift.Unknown:
		b := l.block(markup.Yellow, "? unknown", r.Ref)
		b.entries = []string{pathIndent + document.Printable(r.Reason) + "\n"}
		return b
	}
	b := l.inPodOf(r.Workload, l.block(markup.Yellow, "~ differs", r.Ref))
	for _, f := range r.Fields {
		b.entries = append(b.entries, l.field(f, threeWay))
	}
	return b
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

	show := Spell
	if lineDiffsShowAll(f) {
		show = outline
	}
	if threeWay {
		out += labelled("package", show(f.Package))
	}
	out += labelled("state", show(f.State))
	out += labelled("running", show(f.Running))
	if f.ClusterDrift {
		out += l.lineDiff("state → running", f.State, f.Running)
	}
	if f.PendingApply {
		out += l.lineDiff("state → package", f.State, f.Package)
	}
	return out + l.author(f.ChangedBy) + l.overrides(f.Overrides)
}

// lineDiffsShowAll reports whether each difference of a field gets a line diff. Its values then need not be printed whole.
func lineDiffsShowAll(f drift.Field) bool {
	if f.ClusterDrift && !isText(f.State, f.Running) {
		return false
	}
	return !f.PendingApply || isText(f.State, f.Package)
}

// lineDiff returns "" unless the values are multi-line strings.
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

// additions gives each object one block. It relies on the additions being sorted by object.
func (l layout) additions(additions []drift.Addition) []block {
	var blocks []block
	for i, a := range additions {
		if i == 0 || a.Ref != additions[i-1].Ref {
			blocks = append(blocks, l.inPodOf(a.Workload, l.block(markup.Cyan, "+ added by hand", a.Ref)))
		}
		last := &blocks[len(blocks)-1]
		last.entries = append(last.entries, l.addition(a))
	}
	return blocks
}

func (l layout) addition(a drift.Addition) string {
	out := pathIndent + document.Printable(a.Path) + "\n"
	out += labelled("running", outline(a.Running))
	out += l.lineDiff("state → running", nil, a.Running)
	return out + l.setByAutoscaler(a.Through) + l.author(a.ChangedBy)
}

func (l layout) setByAutoscaler(autoscaler string) string {
	if autoscaler == "" {
		return ""
	}
	return valueIndent + l.Paint(markup.Faint, "set by "+autoscaler+", which was made by hand") + "\n"
}

// author always shows a person, since the user has given an audit log to learn that.
func (l layout) author(a *drift.Author) string {
	if a == nil {
		return ""
	}
	if !l.showAuthors && a.Who() == "" {
		return ""
	}
	return valueIndent + l.byline("changed", *a)
}

func (l layout) byline(verb string, a drift.Author) string {
	text := verb + " by " + cmp.Or(a.Name(), "an unknown client")
	if a.Time != "" {
		text += " at " + a.Time
	}
	return l.Paint(markup.Faint, document.Printable(text)) + "\n"
}

// accepted gives each object one block. It relies on the findings being sorted by object.
func (l layout) accepted(findings []drift.Accepted) []block {
	var blocks []block
	for i, a := range findings {
		if i == 0 || a.Ref != findings[i-1].Ref {
			blocks = append(blocks, l.block(markup.Faint, "= accepted", a.Ref))
		}
		text := pathIndent + "(" + string(a.Status) + ")\n"
		if a.Path != "" {
			text = pathIndent + document.Printable(a.Path) + "\n"
			if a.Status != drift.AddedByHand {
				text += labelled("state", outline(a.State))
			}
			text += labelled("running", outline(a.Running))
		}
		why := a.Reason
		if a.Until != "" {
			why += ", until " + a.Until
		}
		last := &blocks[len(blocks)-1]
		last.entries = append(last.entries, text+labelled("reason", document.Printable(why+" ("+a.At+")"))+l.author(a.ChangedBy))
	}
	return blocks
}
