package report

import (
	"fmt"
	"io"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/sys/markup"
)

// Plan writes a preview as Text, Markdown or JSON. Only Text has colour.
func Plan(w io.Writer, p plan.Preview, format Format, color bool) error {
	if format == JSON {
		return Data(w, format, p)
	}
	var risks riskLists
	risks.add("", p.Report)
	return writePlans(w, risks, []plan.Preview{p}, planSummary(p), format, color)
}

// StackPlan is Plan for many releases. Those that are unchanged take one line together.
func StackPlan(w io.Writer, stack plan.Stack, format Format, color bool) error {
	if format == JSON {
		return Data(w, format, stack)
	}
	var shown []plan.Preview
	var risks riskLists
	var unchanged, undecided, managedByHelm, left, summary []string
	for _, p := range stack.Releases {
		risks.add(document.Printable(p.Name), p.Report)
		if p.Changed || len(p.Fields)+len(p.Files) > 0 {
			shown = append(shown, p)
		}
		if p.Undecided() {
			undecided = append(undecided, p.Name)
		} else if !p.Changed {
			unchanged = append(unchanged, p.Name)
		}
		if p.ManagedBy.Foreign {
			managedByHelm = append(managedByHelm, p.Name)
		}
	}
	for _, gone := range stack.Left {
		left = append(left, gone.Name+" in namespace "+gone.Namespace)
	}
	list := func(label string, names []string) {
		text := document.Printable(strings.Join(names, ", "))
		if format == Markdown {
			text = markup.CodeSpan(text)
		}
		if len(names) > 0 {
			summary = append(summary, label+": "+text+".")
		}
	}
	list("Not covered, because of an error", stack.Unplanned)
	list("Not fully compared, for lack of keys", undecided)
	list("Unchanged", unchanged)
	list("Managed by Helm, so apply needs --adopt", managedByHelm)
	list("No longer in the file, so apply --prune would uninstall", left)
	if stack.Summary.Refused > 0 {
		summary = append(summary, fmt.Sprintf("The server would refuse %d object(s).", stack.Summary.Refused))
	}
	return writePlans(w, risks, shown, append(summary, planCounts(stack.Summary)), format, color)
}

func writePlans(w io.Writer, risks riskLists, previews []plan.Preview, summary []string, format Format, color bool) error {
	l := layout{Painter: markup.Painter(color)}
	out := ""
	switch format {
	case Text:
		out = l.risks(risks) + asText(l.plans(previews), summary, l.Painter)
	case Markdown:
		out = fit(markup.CommentLimit, risks.markdown) + asMarkdown(layout{}.plans(fitComment(previews, summary)), summary)
	default:
		return fmt.Errorf("a plan has no %q format", format)
	}
	_, err := io.WriteString(w, out)
	return err
}

func (l layout) plans(previews []plan.Preview) (sections []section) {
	for _, p := range previews {
		sections = append(sections, l.plan(p))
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

func planSummary(p plan.Preview) []string {
	var lines []string
	switch {
	case !p.Changed:
		lines = append(lines, "Nothing has changed, so there would be no new revision.")
	case p.Summary == plan.Summary{}:
		lines = append(lines, "No object would change. The revision would record new values, hooks or a new version.")
	case p.Summary.Refused > 0:
		lines = append(lines, fmt.Sprintf("The server would refuse %d object(s), so nothing would be applied.", p.Summary.Refused))
	}
	if p.ManagedBy.Foreign {
		lines = append(lines, p.ManagedBy.Title+" manages this release; hull could apply this after hull adopt.")
	}
	return append(lines, planCounts(p.Summary))
}

func planCounts(s plan.Summary) string {
	return fmt.Sprintf("Plan: %d to add, %d to change, %d to destroy.", s.Add, s.Change, s.Destroy)
}

func (l layout) plan(p plan.Preview) section {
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
	}
	hookHeadings = map[plan.Action]actionHeading{
		plan.Create: {markup.Green, "+ new hook"},
		plan.Update: {markup.Yellow, "~ changed hook"},
		plan.Delete: {markup.Red, "- dropped hook"},
	}
)

func (l layout) planned(r plan.Resource, headings map[plan.Action]actionHeading) block {
	b := l.block(headings[r.Action].color, headings[r.Action].label, r.Ref)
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
	if r.Action == plan.Create && r.Object == nil { // fitComment took it out.
		remark(markup.Faint, "(its content is in the text and JSON formats)")
	} else if r.Action == plan.Create && objectLines(r.Object) != "" {
		b.entries = append(b.entries, objectLines(r.Object))
	}
	for _, f := range r.Fields {
		b.entries = append(b.entries, l.plannedField(f))
	}
	if r.Restarts {
		remark(markup.Yellow, "↻ its pods would restart")
	}
	for line := range strings.Lines(r.Refused) {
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
