// Package format reads and writes data as JSON, YAML, TOML, CSV and XML.
//
// CSV and XML say less about their data than the others: whether a cell is a
// number, or an element one of a list, shows only in the rest of the file. So
// they are first read as written, and [Align] then settles both sides alike.
package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"hull.dev/hull/internal/data/document"
)

// Format is a way of writing data down. The empty Format is an unknown one.
type Format string

// The formats, as --format spells them.
const (
	JSON Format = "json"
	YAML Format = "yaml"
	CSV  Format = "csv"
	TOML Format = "toml"
	XML  Format = "xml"
	// JSONC is JSON with comments and trailing commas.
	JSONC Format = "jsonc"
	// JSONL is a list with one item on each line.
	JSONL Format = "jsonl"
	TSV   Format = "tsv"
)

// All lists the formats.
var All = []Format{JSON, YAML, CSV, TOML, XML, JSONC, JSONL, TSV}

// IsTable reports whether the format has rows of cells.
func (f Format) IsTable() bool { return f == CSV || f == TSV }

// Of returns the format that a file's extension names.
func Of(name string) Format {
	extension := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(name), ".")))
	switch {
	case extension == "yml":
		return YAML
	case extension == "ndjson":
		return JSONL
	case slices.Contains(All, extension):
		return extension
	}
	return ""
}

// File is the documents of one file. One of only blanks and comments has none.
type File struct {
	Name      string
	Format    Format
	Documents []*document.Node
	// Root is the name of XML's root element.
	Root string
	// Tag is the first of YAML's tags that the documents do not hold as one, such as !Ref.
	Tag string

	// order has the names of the children of each XML element that has several, by its path.
	order map[string][]string
	// padding has the blanks before and after the text of an XML element, by its path.
	padding map[string][2]string
	// Title is what stands above a table, and columns is its header.
	Title   string
	columns []string
}

// Parse reads a file. Its errors name the line, and quote no value.
func Parse(name string, f Format, data []byte, warn func(error)) (*File, error) {
	return ParseSharing(nil, name, f, data, warn)
}

// ParseSharing is Parse for one of several files that have much in common.
func ParseSharing(shared *document.Shared, name string, f Format, data []byte, warn func(error)) (*File, error) {
	file := &File{Name: name, Format: f}
	options := document.Options{Dialect: document.ByDocument, Duplicate: warn, Bulk: true, Shared: shared}
	var err error
	switch f {
	case JSON, JSONC:
		file.Documents, err = readJSON(name, data, options)
	case JSONL:
		if file.Documents, err = document.ParseJSON(name, data, options); len(file.Documents) > 0 {
			file.Documents = []*document.Node{document.NewList(file.Documents...)}
		}
	case YAML:
		options.Tagged = func(tag string) { file.Tag = cmp.Or(file.Tag, tag) }
		file.Documents, err = document.ParseYAML(name, data, options)
	case XML:
		if data, err = decodeXML(name, data); err == nil {
			err = readXML(file, data)
		}
	default:
		if data, err = document.Decode(name, data); err == nil {
			err = map[Format]func(*File, []byte) error{CSV: readCSV, TSV: readCSV, TOML: readTOML}[f](file, data)
		}
	}
	return file, err
}

// readJSON takes comments and trailing commas, which many a .json file has.
func readJSON(name string, data []byte, options document.Options) ([]*document.Node, error) {
	documents, err := document.ParseJSON(name, data, options)
	if !errors.Is(err, document.ErrNotStrictJSON) {
		return documents, err
	}
	text, _ := document.Decode(name, data)
	// Its parser recurses without a limit of its own.
	if depth := bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{")); depth > document.MaxValues {
		return nil, err
	}
	standard, fault := hujson.Standardize(append(text, '\n')) // It keeps the lines.
	if fault != nil {
		at := document.Position{File: name}
		_, _ = fmt.Sscanf(fault.Error(), "hujson: line %d", &at.Line) // The rest may quote a value.
		return nil, document.Errorf(at, "invalid JSON, even with comments and trailing commas allowed")
	}
	return document.ParseJSON(name, standard, options)
}

// BesideTheData names where two files differ in what is not compared, and yet may matter.
func BesideTheData(old, new *File) (warnings []error) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Errorf(format, args...)) }
	if old.Root != new.Root && old.Root != "" && new.Root != "" {
		warn("the root elements differ: <%s> in %s, <%s> in %s", old.Root, old.Name, new.Root, new.Name)
	}
	if path := reordered(old.order, new.order); path != "" {
		warn("%s: the elements in %s stand in another order, which counts as no change", new.Name, path)
	}
	if path := repadded(old.padding, new.padding); path != "" && old.Format == new.Format {
		warn("%s: the text of %s has other spaces around it, which counts as no change", new.Name, path)
	}
	if old.Title != new.Title && old.Title != "" && new.Title != "" {
		warn("the titles above the tables of %s and %s differ", old.Name, new.Name)
	}
	noRows := old.columns != nil && new.columns != nil && old.Documents[0].IsZero() && new.Documents[0].IsZero()
	if noRows && !slices.Equal(slices.Sorted(slices.Values(old.columns)), slices.Sorted(slices.Values(new.columns))) {
		warn("%s and %s have no rows, and their headers differ", old.Name, new.Name)
	}
	return warnings
}

// Convert returns the file in another format, or refuses if that would lose a tag or an order.
func (f *File) Convert(to Format) ([]byte, error) {
	out := &File{Format: to, Documents: f.Documents, Root: f.Root}
	// Other formats hold a custom tag as a map's key.
	if f.Tag != "" && (to == YAML || strings.HasPrefix(f.Tag, "!!")) {
		return nil, fmt.Errorf("the tag %s would be lost", f.Tag)
	}
	if path := repadded(f.padding, nil); path != "" && to == XML {
		return nil, fmt.Errorf("the spaces around the text of %s would be lost", path)
	}
	text, err := out.Bytes()
	if err == nil && to == XML && f.Format == XML {
		if err = readXML(out.emptied(), text); err == nil && reordered(f.order, out.order) != "" {
			err = fmt.Errorf("the order of the elements in %s would be lost", reordered(f.order, out.order))
		}
	}
	return text, err
}

func (f *File) emptied() *File {
	f.Documents = nil
	return f
}

func (f *File) errorf(line int, format string, args ...any) error {
	return document.Errorf(document.Position{File: f.Name, Line: line}, format, args...)
}

// Align gives CSV columns their types and XML its lists, by what all the files hold.
func Align(files ...*File) {
	typeColumns(slices.Concat(inFormat(files, CSV), inFormat(files, TSV)))
	wrapLists(inFormat(files, XML), files)
}

func inFormat(files []*File, f Format) []*File {
	return slices.DeleteFunc(slices.Clone(files), func(file *File) bool { return file.Format != f || len(file.Documents) == 0 })
}

// Bytes writes the documents in the file's format, with sorted keys and one fixed layout.
func (f *File) Bytes() ([]byte, error) {
	var parts [][]byte
	switch {
	case f.Format == JSON, f.Format == JSONC:
		for _, n := range f.Documents {
			parts = append(parts, append(n.IndentedJSON(), '\n'))
		}
		return bytes.Join(parts, nil), nil
	case f.Format == JSONL && len(f.Documents) == 1 && len(f.Documents[0].Items) > 0:
		for _, item := range f.Documents[0].Items {
			parts = append(parts, append(item.JSON(), '\n'))
		}
		return bytes.Join(parts, nil), nil
	case f.Format == JSONL && len(f.Documents) > 0:
		return nil, errors.New("JSONL holds one list with at least one item")
	case f.Format == YAML:
		return document.JoinYAML(f.Documents), nil
	case len(f.Documents) == 0:
		return nil, nil
	case len(f.Documents) > 1:
		return nil, fmt.Errorf("%s holds one document, and there are %d; write YAML or JSON", strings.ToUpper(string(f.Format)), len(f.Documents))
	case f.Format == CSV:
		return writeCSV(f.Documents[0], ',')
	case f.Format == TSV:
		return writeCSV(f.Documents[0], '\t')
	case f.Format == TOML:
		return writeTOML(f.Documents[0])
	}
	return writeXML(f.Documents[0], f.Root)
}
