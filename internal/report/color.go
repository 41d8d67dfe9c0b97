package report

// color is the parameter of an ANSI graphics sequence.
type color string

const (
	plain  color = ""
	bold   color = "1"
	faint  color = "2"
	red    color = "31"
	green  color = "32"
	yellow color = "33"
	cyan   color = "36"
)

// painter colours text if it is true.
type painter bool

func (p painter) paint(c color, text string) string {
	if !p || c == plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// diffLine colours a line of a unified diff by its first character.
func (p painter) diffLine(line string) string {
	return p.paint(map[byte]color{'-': red, '+': green, '@': cyan, '\\': faint}[line[0]], line)
}
