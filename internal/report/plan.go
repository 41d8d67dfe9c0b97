package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/sys/markup"
)

// Plan writes a preview as Text, Markdown or JSON. Only Text has colour.
func Plan(w io.Writer, p plan.Preview, format Format, color bool) error {
	if format == JSON {
		return Data(w, format, p.WithLists())
	}
	return reviewOfOne(p).write(w, planSummary(p), format, color)
}

// StackPlan is Plan for many releases. Those that are unchanged take one line together.
func StackPlan(w io.Writer, stack plan.Stack, format Format, color bool) error {
	if format == JSON {
		return Data(w, format, stack)
	}
	return ReviewOf(stack.Releases).write(w, stackSummary(stack), format, color)
}

func (r Review) write(w io.Writer, summary []summaryLine, format Format, color bool) error {
	out := ""
	switch format {
	case Text:
		out = layout{Painter: markup.Painter(color)}.review(r, summary)
	case Markdown:
		out = r.markdown(summary)
	default:
		return fmt.Errorf("a plan has no %q format", format)
	}
	_, err := io.WriteString(w, out)
	return err
}

func (l layout) review(r Review, summary []summaryLine) string {
	sections := slices.Concat(l.news(r.Releases, newsInText), l.plans(r.Releases))
	text := l.risks(r.Risks) + l.table(r.Table) + sectionsAsText(sections, l.Painter)
	// A terminal shows the end of a long plan, and its risks have scrolled away by then.
	const screen = 40
	if r.found > 0 && strings.Count(text, "\n") > screen {
		text += l.Paint(markup.Red, "This plan starts with "+markup.Count(r.found, "risk")+".") + "\n"
	}
	var ending []string
	for _, line := range summary {
		ending = append(ending, line.String())
	}
	return text + strings.Join(ending, "\n") + "\n"
}

func (l layout) plans(releases []Reviewed) (sections []section) {
	for _, r := range releases {
		sections = append(sections, l.plan(r))
	}
	return sections
}

// objectLines returns a new object's manifest, without the kind and the name that its heading shows.
func objectLines(o *document.Node) string {
	metadata := o.Get("metadata").With("name", nil).With("namespace", nil)
	for _, key := range []string{"labels", "annotations"} {
		if metadata.Get(key).IsZero() {
			metadata = metadata.With(key, nil)
		}
	}
	if metadata.IsZero() {
		metadata = nil
	}
	o = o.With("apiVersion", nil).With("kind", nil).With("metadata", metadata)
	if o.IsZero() {
		return ""
	}
	var out strings.Builder
	for line := range strings.Lines(string(o.YAML())) {
		out.WriteString(valueIndent + document.Printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return out.String()
}

func (l layout) plan(p Reviewed) section {
	s := section{
		title: document.Printable(fmt.Sprintf("plan: %s %s   (namespace %s, revision %d, %s %s)", p.Action, p.Name, p.Namespace,
			p.Revision, p.Package.Name, p.Package.Version)),
	}
	for _, r := range p.Resources {
		s.blocks = append(s.blocks, l.planned(r, objectHeadings))
	}
	for _, r := range p.HookChanges {
		s.blocks = append(s.blocks, l.planned(r, hookHeadings))
	}
	if p.Folded != "" {
		s.blocks = append(s.blocks, block{heading: l.heading(markup.Faint, "~ folded", p.Folded)})
	}
	s.blocks = append(s.blocks, l.uncompared(p.Uncompared)...)
	if len(p.Hooks) > 0 {
		hooks := block{heading: l.Paint(markup.Cyan, "> run hooks")}
		for _, hook := range p.Hooks {
			hooks.entries = append(hooks.entries, pathIndent+document.Printable(hook.Phase+": "+hook.Name)+"\n")
		}
		s.blocks = append(s.blocks, hooks)
	}
	return s
}

// actionHeading is the colour and the label of a planned action.
type actionHeading struct {
	color markup.Color
	label string
}

var (
	objectHeadings = map[plan.Action]actionHeading{
		plan.Create:  {markup.Green, "+ add"},
		plan.Update:  {markup.Yellow, "~ change"},
		plan.Replace: {markup.Red, "! replace"},
		plan.Delete:  {markup.Red, "- destroy"},
		plan.Keep:    {markup.Cyan, "= keep"},
		plan.Disown:  {markup.Cyan, "= leave"},
		plan.Move:    {markup.Cyan, "> move"},
	}
	hookHeadings = map[plan.Action]actionHeading{
		plan.Create: {markup.Green, "+ new hook"},
		plan.Update: {markup.Yellow, "~ changed hook"},
		plan.Delete: {markup.Red, "- dropped hook"},
	}
)

func (l layout) planned(r plan.Resource, headings map[plan.Action]actionHeading) block {
	heading := headings[r.Action]
	if r.Action == plan.Update && r.MovesFrom != "" {
		heading = headings[plan.Move]
	}
	b := l.block(heading.color, heading.label, r.Ref)
	remark := func(c markup.Color, text string) {
		b.entries = append(b.entries, pathIndent+l.Paint(c, document.Printable(text))+"\n")
	}
	if r.Action == plan.Create && r.Template != "" {
		remark(markup.Faint, "from "+r.Template)
	}
	if r.Reason != "" {
		remark(markup.Plain, r.Reason)
	} else if r.Action == plan.Update && len(r.Fields) == 0 {
		remark(markup.Plain, "applied again, since it was kept, the last run did not finish, or a field is newly ignored")
	}
	if r.Object != nil {
		b.manifest = objectLines(r.Object)
	}
	isCRD := r.ID().GroupKind == object.CRD
	named := map[string]bool{}
	for _, f := range r.Fields {
		// The many changes to a schema all come from one file, which is named once.
		if isCRD && named[f.Template] {
			f.Template = ""
		}
		named[f.Template] = true
		if f.Overwrites || f.Overrides != nil {
			b.warnings = append(b.warnings, len(b.entries))
		}
		b.entries = append(b.entries, l.plannedField(f))
	}
	if r.Restarts {
		remark(markup.Yellow, "↻ its pods would restart")
	}
	for line := range strings.Lines(r.Refused) {
		b.warnings = append(b.warnings, len(b.entries))
		remark(markup.Red, "✗ the server would refuse: "+strings.TrimSuffix(line, "\n"))
	}
	return b
}

func (l layout) plannedField(f plan.Field) string {
	var out strings.Builder
	path := document.Printable(f.Path)
	if f.Order {
		path += " (order)"
	}
	switch {
	case !f.Overwrites && document.Equal(f.From, f.To):
		fmt.Fprintf(&out, "%s%s: already so in the cluster\n", pathIndent, path)
	case isText(f.From, f.To):
		fmt.Fprintf(&out, "%s%s: %s → %s\n", pathIndent, path, outline(f.From), outline(f.To))
		for _, line := range diff.Lines(f.From.GetText(), f.To.GetText()) {
			out.WriteString(valueIndent + l.DiffLine(line) + "\n")
		}
	default:
		fmt.Fprintf(&out, "%s%s: %s → %s\n", pathIndent, path, Spell(f.From), Spell(f.To))
	}

	origin := f.Template
	for _, value := range f.Values {
		origin += "  ← " + value.At
	}
	if origin != "" {
		out.WriteString(valueIndent + l.Paint(markup.Faint, document.Printable(strings.TrimSpace(origin))) + "\n")
	}
	if f.Overwrites {
		edit := "⚠ overwrites a change made in the cluster"
		if f.ChangedBy != nil {
			edit = strings.TrimSuffix("⚠ overwrites a change by "+f.ChangedBy.Manager+" at "+f.ChangedBy.Time, " at ")
		}
		out.WriteString(valueIndent + l.Paint(markup.Red, document.Printable(edit)) + "\n")
	}
	return out.String() + l.overrides(f.Overrides)
}
