// Package diffreport prints a comparison of documents: as text for people, as
// Markdown for a pull request, and as JSON or an RFC 6902 patch for programs.
package diffreport

import (
	"io"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/sys/markup"
)

// Form is a kind of report.
type Form string

// The forms, as --output spells them.
const (
	Text     Form = "text"
	JSON     Form = "json"
	Patch    Form = "patch"
	Markdown Form = "markdown"
)

// Forms lists them, the default first.
var Forms = []Form{Text, JSON, Patch, Markdown}

// Style is how to print.
type Style struct {
	Form  Form
	Color bool
	// Unchanged also prints the sections that have no changes.
	Unchanged bool
	// Reserved is how many bytes of a Markdown comment the caller has used for something else.
	Reserved int
}

// Write prints the report. If the report cannot have that form, it prints nothing and returns an error.
func Write(w io.Writer, report compare.Report, style Style) error {
	var out []byte
	switch style.Form {
	case JSON:
		out = append(AsJSON(report).IndentedJSON(), '\n')
	case Patch:
		operations, err := asPatch(report)
		if err != nil {
			return err
		}
		out = append(operations.IndentedJSON(), '\n')
	case Markdown:
		out = asMarkdown(style.shown(report), markup.CommentLimit-style.Reserved)
	default:
		out = asText(style.shown(report), report.Directories, markup.Painter(style.Color))
	}
	_, err := w.Write(out)
	return err
}

func (s Style) shown(report compare.Report) []compare.Section {
	var sections []compare.Section
	for _, section := range report.Sections {
		if s.Unchanged || len(section.Changes) > 0 {
			sections = append(sections, section)
		}
	}
	return sections
}
