package diff

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

const contextLines = 3

// MultiLine reports whether a value is a string of several lines. A final line
// break starts no new line.
func MultiLine(value *document.Node) bool {
	return value.Is(document.String) && strings.Contains(strings.TrimSuffix(value.Text, "\n"), "\n")
}

// Lines returns the unified diff of two texts, line by line and without file
// headers. Control characters other than tabs are escaped.
func Lines(old, new string) []string {
	oldLines, newLines := slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(new))
	// If neither text ends in a line break, the missing break is no difference.
	if !strings.HasSuffix(old, "\n") && !strings.HasSuffix(new, "\n") {
		endLastLine(oldLines)
		endLastLine(newLines)
	}
	return hunks(lineEdits(oldLines, newLines))
}

// lineEdits returns every line of both texts, marked as removed, added or common.
func lineEdits(old, new []string) (edits []lineEdit) {
	i, j := 0, 0
	end := Pair{Old: len(old), New: len(new)}
	for _, common := range append(commonSubsequence(old, new), end) {
		for ; i < common.Old; i++ {
			edits = append(edits, lineEdit{'-', old[i], i, j})
		}
		for ; j < common.New; j++ {
			edits = append(edits, lineEdit{'+', new[j], i, j})
		}
		if i < len(old) {
			edits = append(edits, lineEdit{' ', old[i], i, j})
			i, j = i+1, j+1
		}
	}
	return edits
}

// hunks prints the changed lines with their context. Changes whose contexts touch share one hunk.
func hunks(edits []lineEdit) (out []string) {
	for next := 0; next < len(edits); next++ {
		if edits[next].mark == ' ' {
			continue
		}
		first, last := next, next
		for ; next < len(edits) && next <= last+2*contextLines+1; next++ {
			if edits[next].mark != ' ' {
				last = next
			}
		}
		out = appendHunk(out, edits[max(first-contextLines, 0):min(last+contextLines+1, len(edits))])
		next = last
	}
	return out
}

func endLastLine(lines []string) {
	if len(lines) > 0 {
		lines[len(lines)-1] += "\n"
	}
}

type lineEdit struct {
	mark byte
	text string
	// oldBefore and newBefore count the lines of each side that come earlier.
	oldBefore, newBefore int
}

func appendHunk(out []string, edits []lineEdit) []string {
	header := len(out)
	out = append(out, "")
	oldCount, newCount := 0, 0
	for _, e := range edits {
		if e.mark != '+' {
			oldCount++
		}
		if e.mark != '-' {
			newCount++
		}
		text, ended := strings.CutSuffix(e.text, "\n")
		cells := strings.Split(text, "\t")
		for i, cell := range cells {
			cells[i] = document.Printable(cell)
		}
		out = append(out, string(e.mark)+strings.Join(cells, "\t"))
		if !ended {
			out = append(out, `\ no line break at the end`)
		}
	}
	// In the unified format, an empty range has the number of the line before it.
	out[header] = fmt.Sprintf("@@ -%d,%d +%d,%d @@",
		edits[0].oldBefore+min(oldCount, 1), oldCount, edits[0].newBefore+min(newCount, 1), newCount)
	return out
}
