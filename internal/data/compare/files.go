package compare

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/format"
	"hull.dev/hull/internal/sys/parallel"
)

// Reader reads and compares what paths name. The path "-" is standard input.
type Reader struct {
	Options
	// Format is forced on every file, unless it is empty.
	Format format.Format
	Stdin  io.Reader
	Warn   func(error)

	// shared lets the two files of one comparison share their parsed documents.
	shared *document.Shared
}

// Input is a file's bytes. Name is for messages, and its extension for the format.
type Input struct {
	Name string
	Data []byte
}

// Read reads a file or standard input.
func (r Reader) Read(path string) (Input, error) {
	in := Input{Name: "stdin"}
	source := r.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return Input{}, err
		}
		defer file.Close()
		in.Name = path
		source = file
	}
	var err error
	in.Data, err = document.ReadAll(in.Name, source, document.MaxBulkSize)
	return in, err
}

// Paths compares two files or two directories. With directories, the report
// covers the files that could be read, and the error names the others.
func (r Reader) Paths(old, new string) (Report, error) {
	switch {
	case old == "-" && new == "-":
		return Report{}, errors.New("only one side can be standard input")
	case isDirectory(old) && isDirectory(new):
		return r.directories(old, new)
	}
	var inputs [2]Input
	for i, path := range []string{old, new} {
		var err error
		inputs[i], err = r.Read(path)
		if err != nil && !isDirectory(path) { // A missing file is the more useful error, so it comes first.
			return Report{}, err
		}
	}
	if isDirectory(old) || isDirectory(new) {
		return Report{}, fmt.Errorf("cannot compare a directory with a file: %s and %s", old, new)
	}
	sections, err := r.Inputs(inputs[0], inputs[1])
	return Report{Sections: sections}, err
}

func isDirectory(path string) bool {
	if path == "-" {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Inputs parses and compares two files. If the name of one gives no format, it is read in the other's.
func (r Reader) Inputs(old, new Input) ([]Section, error) {
	var files [2]*format.File
	var warnings [2][]error
	var errs [2]error
	inputs := []Input{old, new}
	r.shared = &document.Shared{}
	// The sides are parsed in parallel. Their warnings and errors are held back, so that they come in a fixed order.
	_ = parallel.Each(inputs, func(i int, in Input) error {
		side := r
		side.Format = cmp.Or(r.Format, format.Of(in.Name), format.Of(inputs[1-i].Name))
		side.Warn = func(warning error) { warnings[i] = append(warnings[i], warning) }
		files[i], errs[i] = side.Parse(in)
		return nil
	})
	for _, warning := range slices.Concat(warnings[:]...) {
		r.Warn(warning)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	return r.Files(files[0], files[1]), nil
}

// Files compares two files as they were parsed.
func (r Reader) Files(old, new *format.File) []Section {
	for _, warning := range format.UncomparedDifferences(old, new) {
		r.Warn(warning)
	}
	bothTables := old.Format.IsTable() && new.Format.IsTable()
	if old.Format == new.Format || bothTables {
		r.commonFormat = old.Format
	}
	format.Align(old, new)
	return Documents(old.Documents, new.Documents, r.Options)
}

// Parse parses one file, and tries YAML if its format is unknown. Almost any text is
// a valid YAML string, so that guess is accepted only if it finds maps or lists.
func (r Reader) Parse(in Input) (*format.File, error) {
	known := cmp.Or(r.Format, format.Of(in.Name))
	file, err := format.ParseSharing(r.shared, in.Name, cmp.Or(known, format.YAML), in.Data, r.Warn)
	if err != nil {
		return file, err
	}
	if known == "" && slices.ContainsFunc(file.Documents, (*document.Node).IsScalar) {
		err = fmt.Errorf("%s: the name has no known extension, and as YAML it holds no map or list; pass --format", in.Name)
	}
	return file, err
}
