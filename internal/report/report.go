// Package report prints results, for people and for programs.
//
// A drift report or a plan is laid out once, as sections of blocks, and then
// written as text or as Markdown. JSON and YAML are the results themselves.
// A plan is first arranged as a [Review], which puts its risks and a table before those sections.
//
// Nearly all that it prints was written by someone else: names, keys, values and
// field managers. So all of that is escaped, and cannot control a terminal, start
// a line of its own or become Markdown. Secrets are masked before they get here.
package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"hull.dev/hull/internal/data/document"
)

// Format is a value of the --output flag.
type Format string

// The formats. Each report has some of them.
const (
	Text     Format = "text"
	Table    Format = "table"
	Wide     Format = "wide"
	Markdown Format = "markdown"
	JSON     Format = "json"
	YAML     Format = "yaml"
	// HTML is written by the package web.
	HTML Format = "html"
	// Values and Patch are not reports. They are files with which an upgrade keeps the drift that was found.
	Values Format = "values"
	Patch  Format = "patch"
)

// Data writes value as indented JSON, or the same data as YAML. Keys are
// sorted, and numbers keep their digits.
func Data[T any](w io.Writer, format Format, value T) error {
	tree, err := document.FromNative(value)
	if err != nil {
		return err
	}
	switch format {
	case JSON:
		_, err = w.Write(append(tree.IndentedJSON(), '\n'))
	case YAML:
		_, err = io.WriteString(w, escapeDirectionMarks(string(tree.YAML())))
	default:
		err = fmt.Errorf("this output has no %q format", format)
	}
	return err
}

// escapeDirectionMarks escapes the Unicode characters that reorder text on a screen, which the YAML encoder leaves in.
// A string that has one is in double quotes, so the escape does not change its value.
func escapeDirectionMarks(yaml string) string {
	var out strings.Builder
	for _, r := range yaml {
		if unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Columns writes an aligned table. An empty header is left out.
func Columns(w io.Writer, header []string, rows [][]string) error {
	if len(header) > 0 {
		rows = append([][]string{header}, rows...)
	}
	var aligned, out strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			// Replace invalid UTF-8, because tabwriter takes the byte 0xff for its escape character.
			cells[i] = document.Printable(strings.ToValidUTF8(cell, "\uFFFD"))
		}
		if _, err := fmt.Fprintln(table, strings.Join(cells, "\t")); err != nil {
			return err
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for line := range strings.Lines(aligned.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}
