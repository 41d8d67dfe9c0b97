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

	"hull.dev/hull/internal/document"
)

const separators = ",;\t"

func readCSV(file *File, text []byte) error {
	// Such a file would pass for a header with no rows, and so equal any other.
	if rows := bytes.TrimSpace(text); bytes.ContainsRune(rows, '\r') && !bytes.ContainsRune(rows, '\n') {
		return file.errorf(1, "the lines end in CR alone; save the file with LF or CRLF")
	}
	reader := csv.NewReader(bytes.NewReader(text))
	separator, titled := layoutOf(text)
	reader.Comma, reader.FieldsPerRecord = separator, -1
	var header, columns []string
	var headerLine int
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
		case header == nil:
			header, columns, headerLine = cells, numberRepeats(slices.Clone(cells)), line
		case isPaddedTitle(header) && filled(cells) > 1, titled && len(cells) != len(header):
			return file.errorf(line, "the row has %d cells and the header %d; line %d looks like a title above the header, so remove it", len(cells), filled(header), headerLine)
		case len(cells) != len(header):
			return file.errorf(line, "the row has %d cells and the header %d", len(cells), len(header))
		default:
			rows = append(rows, newRow(columns, cells))
		}
	}
	if header != nil {
		file.Documents = []*document.Node{document.NewList(rows...)}
	}
	return nil
}

// layoutOf takes the separator that the first row uses most. That row may be a
// title: then, if it has none, the table below it decides.
func layoutOf(text []byte) (separator rune, titled bool) {
	separator, widest := ',', 1
	for _, candidate := range separators {
		rows := firstRows(text, candidate)
		if len(rows) > 0 && len(rows[0]) > widest {
			separator, widest = candidate, len(rows[0])
		}
		if startsWithTitle(rows) {
			if titled = true; widest == 1 {
				separator = candidate
			}
		}
	}
	return separator, titled
}

func firstRows(text []byte, separator rune) (rows [][]string) {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = separator, -1
	for len(rows) < 10 {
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

// startsWithTitle looks for rows of a cell or two above a wider table.
func startsWithTitle(rows [][]string) bool {
	header := slices.IndexFunc(rows, func(row []string) bool { return filled(row) > len(rows[0]) })
	return header > 0 && header+1 < len(rows) && len(rows[0]) <= 2 &&
		!slices.ContainsFunc(rows[header:], func(row []string) bool { return len(row) != len(rows[header]) })
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

// isPaddedTitle knows a title that a spreadsheet has filled up with empty cells.
func isPaddedTitle(row []string) bool { return len(row) > 1 && row[0] != "" && filled(row) == 1 }

func numberRepeats(header []string) []string {
	repeats, taken := map[string]int{}, map[string]bool{}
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

func writeCSV(list *document.Node) ([]byte, error) {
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
		return nil, nil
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
	err := csv.NewWriter(&out).WriteAll(records)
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
