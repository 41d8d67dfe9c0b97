package report

import (
	"fmt"
	"io"
	"strings"

	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/markup"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/plan"
)

// Plan writes a preview as Text, Markdown or JSON. Only Text has colour.
func Plan(w io.Writer, p plan.Preview, format Format, color bool) error {
	var out string
	switch format {
	case Text:
		l := layout{Painter: markup.Painter(color)}
		out = asText([]section{l.plan(p)}, planSummary(p), l.Painter)
	case Markdown:
		out = asMarkdown([]section{layout{}.plan(p)}, planSummary(p))
	default:
		return Data(w, format, p)
	}
	_, err := io.WriteString(w, out)
	return err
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
	if p.ManagedBy == object.Helm {
		lines = append(lines, "Helm manages this release; hull could apply this after hull adopt.")
	}
	return append(lines, fmt.Sprintf("Plan: %d to add, %d to change, %d to destroy.", p.Summary.Add, p.Summary.Change, p.Summary.Destroy))
}

func (l layout) plan(p plan.Preview) section {
	s := section{title: document.Printable(fmt.Sprintf("plan: %s %s   (namespace %s, revision %d, %s %s)", p.Action, p.Name, p.Namespace, p.Revision, p.Package.Name, p.Package.Version))}
	for _, r := range p.Resources {
		s.blocks = append(s.blocks, l.planned(r))
	}
	if len(p.Hooks) > 0 {
		hooks := block{heading: l.Paint(markup.Cyan, "> run hooks")}
		for _, hook := range p.Hooks {
			hooks.entries = append(hooks.entries, pathIndent+document.Printable(hook.Phase+": "+hook.Name)+"\n")
		}
		s.blocks = append(s.blocks, hooks)
	}
	return s
}

func (l layout) planned(r plan.Resource) block {
	look := map[plan.Action]struct {
		color markup.Color
		label string
	}{
		plan.Create: {markup.Green, "+ add"}, plan.Update: {markup.Yellow, "~ change"}, plan.Replace: {markup.Red, "! replace"},
		plan.Delete: {markup.Red, "- destroy"}, plan.Keep: {markup.Cyan, "= keep"}, plan.Disown: {markup.Cyan, "= leave"},
	}[r.Action]
	b := l.block(look.color, look.label, r.Ref)
	remark := func(c markup.Color, text string) {
		b.entries = append(b.entries, pathIndent+l.Paint(c, document.Printable(text))+"\n")
	}
	if r.Action == plan.Create && r.Template != "" {
		remark(markup.Faint, "from "+r.Template)
	}
	if r.Reason != "" {
		remark(markup.Plain, r.Reason)
	} else if r.Action == plan.Update && len(r.Fields) == 0 {
		remark(markup.Plain, "applied again, since the last run did not finish or a field is newly ignored")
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
	if !f.Overwrites && document.Equal(f.From, f.To) {
		fmt.Fprintf(&out, "%s%s: already so in the cluster\n", pathIndent, path)
	} else if isText(f.From, f.To) {
		fmt.Fprintf(&out, "%s%s: %s → %s\n", pathIndent, path, outline(f.From), outline(f.To))
		for _, line := range diff.Lines(f.From.GetText(), f.To.GetText()) {
			out.WriteString(valueIndent + l.DiffLine(line) + "\n")
		}
	} else {
		fmt.Fprintf(&out, "%s%s: %s → %s\n", pathIndent, path, spell(f.From), spell(f.To))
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
	return out.String()
}
