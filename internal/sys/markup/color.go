// Package markup dresses reports for a terminal or for Markdown, in ways that
// no text of a user's can break out of.
package markup

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Color is the parameter of an ANSI graphics sequence.
type Color string

// The colours.
const (
	Plain  Color = ""
	Bold   Color = "1"
	Faint  Color = "2"
	Red    Color = "31"
	Green  Color = "32"
	Yellow Color = "33"
	Cyan   Color = "36"
	Grey   Color = "90"
)

// IsTerminal reports whether w is a terminal that takes escape sequences.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// WantsColor follows NO_COLOR and CLICOLOR_FORCE, and otherwise colours only a terminal.
func WantsColor(w io.Writer) bool {
	forced := os.Getenv("CLICOLOR_FORCE")
	return os.Getenv("NO_COLOR") == "" && (forced != "" && forced != "0" || IsTerminal(w))
}

// Painter colours text if it is true.
type Painter bool

// Paint returns text in a colour.
func (p Painter) Paint(c Color, text string) string {
	if !p || c == Plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// DiffLine colours a line of a unified diff by its first character.
func (p Painter) DiffLine(line string) string {
	return p.Paint(map[byte]Color{'-': Red, '+': Green, '@': Cyan, '\\': Faint}[line[0]], line)
}
