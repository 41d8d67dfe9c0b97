package format

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

const separators = ",;\t"

func readCSV(file *File, text []byte) error {
	// encoding/csv would read such a file as one header with no rows, which compares equal to any other such file.
	if rows := bytes.TrimSpace(text); bytes.ContainsRune(rows, '\r') && !bytes.ContainsRune(rows, '\n') {
		return file.errorf(1, "the lines end in CR alone; save the file with LF or CRLF")
	}
	l := layoutOf(file.Format, text)
	err := l.read(file, text)
	// LazyQuotes is only the second try, because with it a quote that is never closed swallows the rest of the file.
	if errors.Is(err, csv.ErrBareQuote) {
		l.lazy = true
		err = l.read(file, text)
	}
	return err
}

// layout is how a table was saved.
type layout struct {
	separator rune
	// skipped counts the rows above the header: a sep= line, or a title.
	skipped int
	// spaced says that a space follows each separator, and lazy that a cell has a bare quote.
	spaced, lazy bool
}

func (l layout) reader(text []byte) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma = l.separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = l.spaced
	reader.LazyQuotes = l.lazy
	return reader
}

func (l layout) read(file *File, text []byte) error {
	reader := l.reader(text)
	file.Title = "" // This may be the second try.
	file.columns = nil
	var rows []*document.Node
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			return file.errorf(parseErr.StartLine, "%w", parseErr.Err)
		}
		line, _ := reader.FieldPos(0)
		switch {
		case countFilled(cells) == 0:
		case l.skipped > 0:
			l.skipped--
			if !strings.HasPrefix(cells[0], "sep=") {
				file.Title += strings.Join(cells, "")
			}
		case file.columns == nil:
			file.columns = numberRepeats(cells)
		case len(cells) != len(file.columns):
			return file.errorf(line, "the row has %d cells and the header %d", len(cells), len(file.columns))
		default:
			rows = append(rows, newRow(file.columns, cells))
		}
	}
	if file.columns != nil {
		file.Documents = []*document.Node{document.NewList(rows...)}
	}
	return nil
}

// layoutOf guesses a table's layout. The separator is the one that a first line such as sep=; names,
// as Excel writes it, or else the one that gives the header the most columns.
func layoutOf(f Format, text []byte) layout {
	candidates := separators
	if f == TSV {
		candidates = "\t"
	}
	sepLines := 0
	if line := regexp.MustCompile(`^\s*"?sep=([^\s\w"]|\t)"?[,;]*\n`).FindSubmatch(text); line != nil {
		candidates = string(line[1])
		sepLines = 1
		text = text[len(line[0]):]
	}
	var best layout
	var bestHeader []string
	for _, separator := range candidates {
		rows := layout{separator: separator, lazy: true}.firstRows(text)
		titles := titleRows(rows)
		var header []string
		if len(rows) > 0 {
			header = rows[titles]
		}
		if best.separator == 0 || len(header) > len(bestHeader) {
			best = layout{separator: separator, skipped: sepLines + titles}
			bestHeader = header
		}
	}
	best.spaced = best.separator != '\t' && isSpaced(bestHeader)
	return best
}

// isSpaced reports whether a space follows every separator of the header.
func isSpaced(header []string) bool {
	unspaced := func(name string) bool { return !strings.HasPrefix(name, " ") }
	return len(header) > 1 && !slices.ContainsFunc(header[1:], unspaced)
}

// firstRows returns a sample of the rows that are not blank.
func (l layout) firstRows(text []byte) (rows [][]string) {
	for reader := l.reader(text); len(rows) < 10; {
		cells, err := reader.Read()
		if err != nil {
			break
		}
		if strings.Trim(strings.Join(cells, ""), separators+" ") != "" {
			rows = append(rows, cells)
		}
	}
	return rows
}

// titleRows counts the rows of a title above the header. Those have text in their first cell only. They count
// as a title only if a header follows that does not start with a number, and then rows of the header's width.
func titleRows(rows [][]string) int {
	header := slices.IndexFunc(rows, func(row []string) bool { return countFilled(row) > 1 || strings.TrimSpace(row[0]) == "" })
	if header < 1 || header+1 == len(rows) {
		return 0
	}
	isNumber := func(cell string) bool { return cell != "" && strings.Trim(cell, "0123456789.- ") == "" }
	otherWidth := func(row []string) bool { return len(row) != len(rows[header]) }
	if isNumber(rows[header][0]) || slices.ContainsFunc(rows[header:], otherWidth) {
		return 0
	}
	return header
}

func countFilled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

// numberRepeats makes the column names unique, in place: a second name becomes name#2.
func numberRepeats(header []string) []string {
	repeats := map[string]int{}
	taken := map[string]bool{}
	for i, name := range header {
		for taken[header[i]] {
			repeats[name]++
			header[i] = fmt.Sprintf("%s#%d", name, repeats[name]+1)
		}
		taken[header[i]] = true
	}
	return header
}

func newRow(header, cells []string) *document.Node {
	fields := make([]document.Field, len(cells))
	for i, cell := range cells {
		fields[i] = document.Field{Key: header[i], Value: document.NewString(cell)}
	}
	return document.NewMap(fields...)
}

// typeColumns turns a column into numbers if all its cells that are not empty, in all the files, are plain decimals.
// It changes the nodes in place, which is safe because they have not been shared yet.
func typeColumns(files []*File) {
	if len(files) == 0 {
		return
	}
	plainDecimal := regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`)
	textual := map[string]bool{}
	eachCell := func(visit func(column string, cell *document.Node)) {
		for _, file := range files {
			for _, row := range file.Documents[0].Items {
				for _, f := range row.Fields {
					if f.Value.Text != "" && !textual[f.Key] {
						visit(f.Key, f.Value)
					}
				}
			}
		}
	}
	eachCell(func(column string, cell *document.Node) { textual[column] = !plainDecimal.MatchString(cell.Text) })
	eachCell(func(_ string, cell *document.Node) { cell.Kind = document.Number })
}
