// Package format reads and writes data as JSON, YAML, TOML, CSV and XML.
//
// CSV and XML say less about their data than the others do. Whether a cell is a number,
// or an element belongs to a list, shows only in the rest of the file or in the file that it
// is compared with. So [Parse] reads them as written, and [Align] then decides for both files alike.
package format

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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

// File is the parsed content of one file. A file with only blank lines and comments has no documents.
type File struct {
	Name      string
	Format    Format
	Documents []*document.Node
	// Root is the name of XML's root element.
	Root string
	// Tag is the first YAML tag that writing the documents would not bring back as a tag, such as !Ref.
	Tag string

	// order has the names of the children of each XML element that has several, by its path.
	order map[string][]string
	// padding has the blanks before and after the text of an XML element, by its path.
	padding map[string][2]string
	// Title is the text above a table's header, and columns is that header.
	Title   string
	columns []string
}

// Parse reads a file. Its errors name the line, and quote no value.
func Parse(name string, f Format, data []byte, warn func(error)) (*File, error) {
	return ParseSharing(nil, name, f, data, warn)
}

// ParseSharing is like Parse, but parses a YAML document only once for all the files that use the same shared.
func ParseSharing(shared *document.Shared, name string, f Format, data []byte, warn func(error)) (*File, error) {
	file := &File{Name: name, Format: f}
	options := document.Options{Dialect: document.ByDocument, Duplicate: warn, Bulk: true, Shared: shared}
	var err error
	switch f {
	case JSON, JSONC:
		file.Documents, err = readJSON(name, data, options)
	case JSONL:
		file.Documents, err = readJSONL(name, data, options)
	case YAML:
		options.Tagged = func(tag string) { file.Tag = cmp.Or(file.Tag, tag) }
		file.Documents, err = document.ParseYAML(name, data, options)
	case XML:
		err = file.read(data, decodeXML, readXML)
	case TOML:
		err = file.read(data, document.Decode, readTOML)
	case CSV, TSV:
		err = file.read(data, document.Decode, readCSV)
	default:
		err = fmt.Errorf("%s: unknown format %q", name, f)
	}
	return file, err
}

// read decodes data to UTF-8, and has parse fill the file from that.
func (f *File) read(data []byte, decode func(name string, data []byte) ([]byte, error), parse func(*File, []byte) error) error {
	text, err := decode(f.Name, data)
	if err != nil {
		return err
	}
	return parse(f, text)
}

func (f *File) errorf(line int, format string, args ...any) error {
	return document.Errorf(document.Position{File: f.Name, Line: line}, format, args...)
}

// Align decides which CSV columns are numbers and which XML elements are lists, going by all the files together.
// It changes the files in place.
func Align(files ...*File) {
	typeColumns(slices.Concat(inFormat(files, CSV), inFormat(files, TSV)))
	wrapLists(inFormat(files, XML), files)
}

func inFormat(files []*File, f Format) []*File {
	return slices.DeleteFunc(slices.Clone(files), func(file *File) bool { return file.Format != f || len(file.Documents) == 0 })
}
