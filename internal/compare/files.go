package compare

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/format"
	"hull.dev/hull/internal/parallel"
)

// Reader reads and compares what paths name. The path "-" is standard input.
type Reader struct {
	Options
	// Format is forced on every file, unless it is empty.
	Format format.Format
	Stdin  io.Reader
	Warn   func(error)
}

// Input is a file's bytes. Name is for messages, and its extension for the format.
type Input struct {
	Name string
	Data []byte
}

// Read reads a file or standard input.
func (r Reader) Read(path string) (Input, error) {
	in, source := Input{Name: "stdin"}, r.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return Input{}, err
		}
		defer file.Close()
		in.Name, source = path, file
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
		if inputs[i], err = r.Read(path); err != nil && !isDirectory(path) {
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
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.IsDir()
}

// Inputs compares two files. One whose name tells no format has the other's.
func (r Reader) Inputs(old, new Input) ([]Section, error) {
	var files [2]*format.File
	var warnings [2][]error
	var errs [2]error
	inputs := []Input{old, new}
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
	if a, b := files[0].Root, files[1].Root; a != b && a != "" && b != "" {
		r.Warn(fmt.Errorf("the root elements differ: <%s> in %s, <%s> in %s", a, old.Name, b, new.Name))
	}
	format.Align(files[:]...)
	return Documents(files[0].Documents, files[1].Documents, r.Options), nil
}

// Parse reads one file, as YAML if nothing tells its format. Any text is a
// YAML string, so such a guess counts only if it finds maps or lists.
func (r Reader) Parse(in Input) (*format.File, error) {
	known := cmp.Or(r.Format, format.Of(in.Name))
	file, err := format.Parse(in.Name, cmp.Or(known, format.YAML), in.Data, r.Warn)
	if err == nil && known == "" && slices.ContainsFunc(file.Documents, (*document.Node).IsScalar) {
		err = fmt.Errorf("%s: the name tells no format, and as YAML it holds no map or list; pass --format", in.Name)
	}
	return file, err
}

func (r Reader) directories(old, new string) (Report, error) {
	present, problems := map[string]*[2]bool{}, []error(nil)
	for side, root := range []string{old, new} {
		problems = append(problems, walk(root, func(name string) {
			if present[name] == nil {
				present[name] = &[2]bool{}
			}
			present[name][side] = true
		}))
	}
	// kubectl names its files after objects, and a ConfigMap may be called app.json.
	if r.Format == "" && (fromKubectl(old) || fromKubectl(new)) {
		r.Format = format.YAML
	}

	report := Report{Directories: true}
	for _, name := range slices.Sorted(maps.Keys(present)) {
		sections, err := r.inDirectories([2]string{old, new}, name, *present[name])
		for i := range sections {
			sections[i].File = name
		}
		report.Sections, problems = append(report.Sections, sections...), append(problems, err)
	}
	return report, errors.Join(problems...)
}

func (r Reader) inDirectories(roots [2]string, name string, present [2]bool) (_ []Section, err error) {
	var inputs [2]Input
	for side, root := range roots {
		if present[side] {
			if inputs[side], err = r.Read(filepath.Join(root, name)); err != nil {
				return nil, err
			}
		}
	}
	if bytes.Equal(inputs[0].Data, inputs[1].Data) && !r.Unchanged {
		return nil, nil
	}
	r.Format = cmp.Or(r.Format, format.Of(name), format.YAML)
	return r.Inputs(inputs[0], inputs[1])
}

func fromKubectl(dir string) bool {
	name := filepath.Base(dir)
	return strings.HasPrefix(name, "LIVE-") || strings.HasPrefix(name, "MERGED-")
}

// walk finds the files below root, and links to files. It enters no hidden or linked directory.
func walk(root string, found func(name string)) error {
	var problems []error
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			problems = append(problems, fmt.Errorf("%s: %w", root, err))
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.Type().IsRegular():
			found(name)
		case entry.Type()&fs.ModeSymlink != 0:
			// A broken link is found too, so that reading it says what is wrong.
			if info, err := os.Stat(filepath.Join(root, name)); err != nil || info.Mode().IsRegular() {
				found(name)
			}
		}
		return nil
	})
	return errors.Join(problems...)
}
