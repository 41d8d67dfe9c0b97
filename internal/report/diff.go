package report

import (
	"cmp"
	"io"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/diffreport"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/sys/markup"
)

// Diff writes a comparison with its risks. Text and Markdown start with them, and JSON has them at its top level.
// A patch has no place for them. Markdown may be cut, so it also names the images first, and has the CRDs last.
func Diff(w io.Writer, found compare.Report, style diffreport.Style, p plan.Preview) error {
	risks := p.Report
	lists := riskListsOf(risks)
	start := ""
	switch style.Form {
	case diffreport.JSON:
		return diffAsJSON(w, found, risks)
	case diffreport.Markdown:
		var table []Row
		if len(p.Images) > 0 {
			table = []Row{rowOf(document.Printable(p.Name), p)}
		}
		found.Sections = crdsLast(found.Sections, func(s compare.Section) bool {
			return object.CRD.Is(object.Object{Node: cmp.Or(s.New, s.Old)})
		})
		start = fit(markup.CommentLimit-diffreport.NoteRoom, func(within limits) string {
			within.repeats = within.names // The table does not name the destroyed objects here.
			return lists.markdown(within) + markdownTable(table, within)
		})
		style.Reserved = len(start)
	case diffreport.Patch:
	default:
		start = layout{Painter: markup.Painter(style.Color)}.risks(lists)
	}
	if _, err := io.WriteString(w, start); err != nil {
		return err
	}
	return diffreport.Write(w, found, style)
}

func diffAsJSON(w io.Writer, found compare.Report, risks risk.Report) error {
	risks.Risks = append([]risk.Risk{}, risks.Risks...) // A script can loop over an empty list, and not over null.
	members, err := document.FromNative(risks)
	if err != nil {
		return err
	}
	whole := diffreport.AsJSON(found)
	for _, member := range members.Entries() {
		whole = whole.With(member.Key, member.Value)
	}
	_, err = w.Write(append(whole.IndentedJSON(), '\n'))
	return err
}
