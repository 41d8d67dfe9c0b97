// Package format reads and writes data as JSON, YAML, TOML, CSV and XML.
//
// CSV and XML say less about their data than the others: whether a cell is a
// number, or an element one of a list, shows only in the rest of the file. So
// they are first read as written, and [Align] then settles both sides alike.
package format

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"hull.dev/hull/internal/document"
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
)

// All lists the formats.
var All = []Format{JSON, YAML, CSV, TOML, XML}

// Of returns the format that a file's extension names.
func Of(name string) Format {
	extension := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(name), ".")))
	switch {
	case extension == "yml":
		return YAML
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
}

// Parse reads a file. Its errors name the line, and quote no value.
func Parse(name string, f Format, data []byte, warn func(error)) (*File, error) {
	file := &File{Name: name, Format: f}
	options := document.Options{Dialect: document.ByDocument, Duplicate: warn, Bulk: true}
	var err error
	switch f {
	case JSON:
		file.Documents, err = document.ParseJSON(name, data, options)
	case YAML:
		file.Documents, err = document.ParseYAML(name, data, options)
	default:
		if data, err = document.Decode(name, data); err == nil {
			err = map[Format]func(*File, []byte) error{CSV: readCSV, TOML: readTOML, XML: readXML}[f](file, data)
		}
	}
	return file, err
}

func (f *File) errorf(line int, format string, args ...any) error {
	return document.Errorf(document.Position{File: f.Name, Line: line}, format, args...)
}

// Align gives CSV columns their types and XML its lists, by what all the files hold.
func Align(files ...*File) {
	typeColumns(inFormat(files, CSV))
	wrapLists(inFormat(files, XML), files)
}

func inFormat(files []*File, f Format) []*File {
	return slices.DeleteFunc(slices.Clone(files), func(file *File) bool { return file.Format != f || len(file.Documents) == 0 })
}

// Bytes writes the documents in the file's format, with sorted keys and one fixed layout.
func (f *File) Bytes() ([]byte, error) {
	var parts [][]byte
	switch {
	case f.Format == JSON:
		for _, n := range f.Documents {
			parts = append(parts, append(n.IndentedJSON(), '\n'))
		}
		return bytes.Join(parts, nil), nil
	case f.Format == YAML:
		for _, n := range f.Documents {
			parts = append(parts, n.YAML())
		}
		return bytes.Join(parts, []byte("---\n")), nil
	case len(f.Documents) == 0:
		return nil, nil
	case len(f.Documents) > 1:
		return nil, fmt.Errorf("%s holds one document, and there are %d; write YAML or JSON", strings.ToUpper(string(f.Format)), len(f.Documents))
	case f.Format == CSV:
		return writeCSV(f.Documents[0])
	case f.Format == TOML:
		return writeTOML(f.Documents[0])
	}
	return writeXML(f.Documents[0], f.Root)
}
