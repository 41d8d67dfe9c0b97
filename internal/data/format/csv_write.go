package format

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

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
// would run as a formula, and returns how many it changed.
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
			fields[j].Key = defuse(f.Key)
			if f.Value.Is(document.String) {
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
