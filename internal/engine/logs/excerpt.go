package logs

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/sys/markup"
)

// An excerpt goes into the head of the record, which all revisions share, so it has to be small.
const (
	mostLines   = 30
	mostBytes   = 4096
	longestLine = 1000
)

// excerpt returns the last lines of a log, with their control characters escaped.
// The log must have been masked already, since the masker would not find a secret that is cut in two.
func excerpt(log string) string {
	var lines []string
	size := 0
	for _, line := range slices.Backward(strings.Split(strings.TrimRight(log, " \t\r\n"), "\n")) {
		line = printable(line)
		size += len(line) + len("\n")
		if len(lines) == mostLines || size > mostBytes {
			break
		}
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}

func printable(line string) string {
	// Stack traces are indented with tabs, which read better as spaces than as \t.
	line = document.Printable(strings.ToValidUTF8(strings.ReplaceAll(line, "\t", "    "), "\uFFFD"))
	return markup.Clip(line, longestLine)
}
