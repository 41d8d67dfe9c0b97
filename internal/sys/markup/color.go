// Package markup formats text for a terminal, for Markdown and for a shell. Its quoting
// is chosen so that text from a user's files cannot break out of a code block or a word.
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
	file, isFile := w.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return false
	}
	return term.IsTerminal(int(file.Fd()))
}

// WantsColor follows NO_COLOR and CLICOLOR_FORCE, and otherwise colours only a terminal.
func WantsColor(w io.Writer) bool {
	if os.Getenv("NO_COLOR") != "" {
		return false
	}
	force := os.Getenv("CLICOLOR_FORCE")
	forced := force != "" && force != "0"
	return forced || IsTerminal(w)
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
