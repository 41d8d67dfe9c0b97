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
	"unicode/utf8"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/format"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/sys/parallel"
)

// Reader reads and compares what paths name. The path "-" is standard input.
type Reader struct {
	Options
	// Format is forced on every file, unless it is empty.
	Format format.Format
	Stdin  io.Reader
	Warn   func(error)

	common *document.Shared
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
	r.common = &document.Shared{}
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
	for _, warning := range format.BesideTheData(old, new) {
		r.Warn(warning)
	}
	if old.Format == new.Format || old.Format.IsTable() && new.Format.IsTable() {
		r.shared = old.Format
	}
	format.Align(old, new)
	return Documents(old.Documents, new.Documents, r.Options)
}

// Parse reads one file, as YAML if nothing tells its format. Any text is a
// YAML string, so such a guess counts only if it finds maps or lists.
func (r Reader) Parse(in Input) (*format.File, error) {
	known := cmp.Or(r.Format, format.Of(in.Name))
	file, err := format.ParseSharing(r.common, in.Name, cmp.Or(known, format.YAML), in.Data, r.Warn)
	if err == nil && known == "" && slices.ContainsFunc(file.Documents, (*document.Node).IsScalar) {
		err = fmt.Errorf("%s: the name tells no format, and as YAML it holds no map or list; pass --format", in.Name)
	}
	return file, err
}

func (r Reader) directories(old, new string) (Report, error) {
	present := map[string]*[2]bool{}
	problems := []error(nil)
	for side, root := range []string{old, new} {
		problems = append(problems, r.walk(root, func(name string) {
			if present[name] == nil {
				present[name] = &[2]bool{}
			}
			present[name][side] = true
		}))
	}
	// kubectl names its files after objects, and a ConfigMap may be called app.json.
	report := Report{Directories: true, FromKubectl: fromKubectl(old) || fromKubectl(new)}
	if r.Format == "" && report.FromKubectl {
		r.Format = format.YAML
	}
	r.Options = r.withMasker()
	for name := range present {
		r.learnSecretsOf(filepath.Join(old, name))
		r.learnSecretsOf(filepath.Join(new, name))
	}
	for _, name := range slices.Sorted(maps.Keys(present)) {
		sections, err := r.inDirectories([2]string{old, new}, name, *present[name])
		for i := range sections {
			sections[i].File = name
		}
		report.Sections = append(report.Sections, sections...)
		problems = append(problems, err)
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
	if r.Format = cmp.Or(r.Format, format.Of(name)); r.Format == "" {
		return r.byBytes(inputs, present), nil
	}
	if bytes.Equal(inputs[0].Data, inputs[1].Data) && !r.Unchanged {
		return nil, nil
	}
	return r.Inputs(inputs[0], inputs[1])
}

// byBytes compares a file of no known format. It may be a key or a .env, so its lines show only on request.
func (r Reader) byBytes(inputs [2]Input, present [2]bool) []Section {
	if present[0] == present[1] && bytes.Equal(inputs[0].Data, inputs[1].Data) {
		return nil
	}
	change := diff.Change{Type: diff.Modified}
	var sides [2]*document.Node
	for side, label := range []string{mask.Before, mask.After} {
		switch data := inputs[side].Data; {
		case !present[side]:
			change.Type = []diff.Type{diff.Added, diff.Removed}[side]
		case r.ShowSecrets && utf8.Valid(data) && !bytes.ContainsRune(data, 0):
			sides[side] = document.NewString(string(data))
		default:
			sides[side] = document.NewString(label)
			change.Masked = true
		}
	}
	change.Old, change.New = sides[0], sides[1]
	change, left := r.Ignore.CutBracketed(change, nil)
	if !left {
		return nil
	}
	return []Section{{Changes: []diff.Change{change}, Old: sides[0], New: sides[1], Gated: r.FailOn.Hits(change, nil)}}
}

func fromKubectl(dir string) bool {
	name := filepath.Base(dir)
	return strings.HasPrefix(name, "LIVE-") || strings.HasPrefix(name, "MERGED-")
}

// walk finds the files below root, and links to files. It enters no hidden or linked directory, and names those that may hold data.
func (r Reader) walk(root string, found func(name string)) error {
	var problems []error
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			problems = append(problems, fmt.Errorf("%s: %w", root, err))
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			if !slices.Contains([]string{".git", ".hg", ".svn"}, entry.Name()) && !strings.HasPrefix(entry.Name(), "..") {
				r.Warn(fmt.Errorf("%s is hidden, and is not compared", filepath.Join(root, name)))
			}
			return fs.SkipDir
		case entry.Type().IsRegular():
			found(name)
		case entry.Type()&fs.ModeSymlink != 0:
			// A broken link is found too, so that reading it says what is wrong.
			if info, err := os.Stat(filepath.Join(root, name)); err != nil || info.Mode().IsRegular() {
				found(name)
			} else if info.IsDir() && !strings.HasPrefix(entry.Name(), "..") {
				r.Warn(fmt.Errorf("%s is a link to a directory, and is not compared", filepath.Join(root, name)))
			}
		}
		return nil
	})
	return errors.Join(problems...)
}
