package format

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

const separators = ",;\t"

func readCSV(file *File, text []byte) error {
	// Such a file would pass for a header with no rows, and so equal any other.
	if rows := bytes.TrimSpace(text); bytes.ContainsRune(rows, '\r') && !bytes.ContainsRune(rows, '\n') {
		return file.errorf(1, "the lines end in CR alone; save the file with LF or CRLF")
	}
	l := layoutOf(file.Format, text)
	err := l.read(file, text)
	// Lazy quotes would let one that is never closed swallow the rest of any file.
	if l.lazy = errors.Is(err, csv.ErrBareQuote); l.lazy {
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
	file.Title, file.columns = "", nil
	var rows []*document.Node
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return file.errorf(fault.StartLine, "%w", fault.Err)
		}
		line, _ := reader.FieldPos(0)
		switch {
		case filled(cells) == 0:
		case l.skipped > 0:
			if l.skipped--; !strings.HasPrefix(cells[0], "sep=") {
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

// layoutOf takes the separator that a sep= line names, or else the one that the header uses most.
func layoutOf(f Format, text []byte) layout {
	candidates, declared := separators, 0
	if f == TSV {
		candidates = "\t"
	}
	if line := regexp.MustCompile(`^\s*"?sep=([^\s\w"]|\t)"?[,;]*\n`).FindSubmatch(text); line != nil {
		candidates = string(line[1])
		declared = 1
		text = text[len(line[0]):]
	}
	var best layout
	var header []string
	for _, separator := range candidates {
		l := layout{separator: separator, lazy: true}
		rows := l.firstRows(text)
		if l.skipped = titleRows(rows); best.separator == 0 || len(rows) > 0 && len(rows[l.skipped]) > len(header) {
			if best = l; len(rows) > 0 {
				header = rows[l.skipped]
			}
		}
	}
	unspaced := func(name string) bool { return !strings.HasPrefix(name, " ") }
	spaced := len(header) > 1 && best.separator != '\t' && !slices.ContainsFunc(header[1:], unspaced)
	return layout{separator: best.separator, skipped: declared + best.skipped, spaced: spaced}
}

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

// titleRows counts the rows that have only their first cell, above a header and a table of its width.
func titleRows(rows [][]string) int {
	header := slices.IndexFunc(rows, func(row []string) bool { return filled(row) > 1 || strings.TrimSpace(row[0]) == "" })
	isNumber := func(cell string) bool { return cell != "" && strings.Trim(cell, "0123456789.- ") == "" }
	otherWidth := func(row []string) bool { return len(row) != len(rows[header]) }
	if header < 1 || header+1 == len(rows) || isNumber(rows[header][0]) || slices.ContainsFunc(rows[header:], otherWidth) {
		return 0
	}
	return header
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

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

// typeColumns changes the cells in place: nobody else has seen them yet.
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

func writeCSV(list *document.Node, separator rune) ([]byte, error) {
	if list.Kind != document.List {
		return nil, fmt.Errorf("CSV needs a list of flat maps, and the document is a %s", list.Kind)
	}
	columns := map[string]bool{}
	for i, row := range list.Items {
		if row.Kind != document.Map || slices.ContainsFunc(row.Fields, func(f document.Field) bool { return !f.Value.IsScalar() }) {
			return nil, fmt.Errorf("CSV needs a list of flat maps, and $[%d] is not one", i)
		}
		for _, f := range row.Fields {
			columns[f.Key] = true
		}
	}
	if len(columns) == 0 {
		return nil, errors.New("CSV needs at least one column, and the list has none")
	}

	records := [][]string{slices.Sorted(maps.Keys(columns))}
	for _, row := range list.Items {
		cells := make([]string, len(columns))
		for i, column := range records[0] {
			cells[i] = plainText(row.Get(column))
		}
		records = append(records, cells)
	}
	var out bytes.Buffer
	writer := csv.NewWriter(&out)
	writer.Comma = separator
	err := writer.WriteAll(records)
	return out.Bytes(), err
}

// plainText spells a scalar for a format that has only text. Null is empty.
func plainText(n *document.Node) string {
	if n.Is(document.Number) {
		return strings.Trim(n.String(), `"`)
	}
	return n.GetText()
}

// Defuse puts an apostrophe before each string and key that a spreadsheet
// would run as a formula, and says how many there were.
func Defuse(n *document.Node) (defused *document.Node, count int) {
	defuse := func(text string) string {
		if text == "" || !strings.ContainsAny(text[:1], "=+-@\t\r") {
			return text
		}
		count++
		return "'" + text
	}
	rows := slices.Clone(n.Elements())
	for i, row := range rows {
		fields := slices.Clone(row.Fields)
		for j, f := range fields {
			if fields[j].Key = defuse(f.Key); f.Value.Is(document.String) {
				fields[j].Value = document.NewString(defuse(f.Value.Text))
			}
		}
		if len(fields) > 0 {
			rows[i] = document.NewMap(fields...)
		}
	}
	if count == 0 {
		return n, 0
	}
	return document.NewList(rows...), count
}
