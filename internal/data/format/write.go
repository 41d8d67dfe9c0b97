package format

import (
	"errors"
	"fmt"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Bytes writes the documents in the file's format, with sorted keys and one fixed layout.
func (f *File) Bytes() ([]byte, error) {
	switch {
	case f.Format == YAML:
		return document.JoinYAML(f.Documents), nil
	case len(f.Documents) == 0:
		return nil, nil
	case f.Format == JSON, f.Format == JSONC:
		return writeLines(f.Documents, (*document.Node).IndentedJSON), nil
	case f.Format == JSONL:
		if len(f.Documents) > 1 || len(f.Documents[0].Items) == 0 {
			return nil, errors.New("JSONL holds one list with at least one item")
		}
		return writeLines(f.Documents[0].Items, (*document.Node).JSON), nil
	case len(f.Documents) > 1:
		name := strings.ToUpper(string(f.Format))
		return nil, fmt.Errorf("%s holds one document, and there are %d; write YAML or JSON", name, len(f.Documents))
	case f.Format == CSV:
		return writeCSV(f.Documents[0], ',')
	case f.Format == TSV:
		return writeCSV(f.Documents[0], '\t')
	case f.Format == TOML:
		return writeTOML(f.Documents[0])
	}
	return writeXML(f.Documents[0], f.Root)
}

// writeLines ends each encoded value with a line break.
func writeLines(values []*document.Node, encode func(*document.Node) []byte) (out []byte) {
	for _, n := range values {
		out = append(append(out, encode(n)...), '\n')
	}
	return out
}

// Convert returns the file in another format. It refuses if that would lose a YAML tag, or the spaces or the order in XML.
func (f *File) Convert(to Format) ([]byte, error) {
	// A custom tag becomes a map's key. That keeps it in the other formats, but in YAML it would no longer be a tag.
	losesTag := to == YAML || strings.HasPrefix(f.Tag, "!!")
	if f.Tag != "" && losesTag {
		return nil, fmt.Errorf("the tag %s would be lost", f.Tag)
	}
	if path := repadded(f.padding, nil); path != "" && to == XML {
		return nil, fmt.Errorf("the spaces around the text of %s would be lost", path)
	}
	out := &File{Format: to, Documents: f.Documents, Root: f.Root}
	text, err := out.Bytes()
	if err != nil {
		return nil, err
	}
	if f.Format == XML && to == XML {
		err = f.checkOrderIn(text)
	}
	return text, err
}

// checkOrderIn reads back the XML that was written from f, and refuses it if sorting has moved any element.
func (f *File) checkOrderIn(text []byte) error {
	var written File
	if err := readXML(&written, text); err != nil {
		return err
	}
	if path := reordered(f.order, written.order); path != "" {
		return fmt.Errorf("the order of the elements in %s would be lost", path)
	}
	return nil
}
