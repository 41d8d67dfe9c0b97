package compare

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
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
)

// directories compares the files of the same relative name. An error in one file does not stop the others.
func (r Reader) directories(old, new string) (Report, error) {
	present := map[string]*[2]bool{}
	var errs []error
	for side, root := range []string{old, new} {
		errs = append(errs, r.walk(root, func(name string) {
			if present[name] == nil {
				present[name] = &[2]bool{}
			}
			present[name][side] = true
		}))
	}
	// kubectl's files are always YAML, but they are named after objects, and a ConfigMap may be called app.json.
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
		errs = append(errs, err)
	}
	return report, errors.Join(errs...)
}

// inDirectories compares the file of one name. A side that lacks it counts as empty.
func (r Reader) inDirectories(roots [2]string, name string, present [2]bool) (_ []Section, err error) {
	var inputs [2]Input
	for side, root := range roots {
		if !present[side] {
			continue
		}
		inputs[side], err = r.Read(filepath.Join(root, name))
		if err != nil {
			return nil, err
		}
	}
	r.Format = cmp.Or(r.Format, format.Of(name))
	if r.Format == "" {
		return r.byBytes(inputs, present), nil
	}
	if bytes.Equal(inputs[0].Data, inputs[1].Data) && !r.Unchanged {
		return nil, nil
	}
	return r.Inputs(inputs[0], inputs[1])
}

// byBytes compares a file of unknown format. It may be a private key or a .env, so its lines show only with --show-secrets.
func (r Reader) byBytes(inputs [2]Input, present [2]bool) []Section {
	if present[0] == present[1] && bytes.Equal(inputs[0].Data, inputs[1].Data) {
		return nil
	}
	change := diff.Change{Type: diff.Modified}
	var sides [2]*document.Node
	for side, label := range []string{mask.Before, mask.After} {
		data := inputs[side].Data
		switch {
		case !present[side]:
			change.Type = []diff.Type{diff.Added, diff.Removed}[side]
		case r.ShowSecrets && isText(data):
			sides[side] = document.NewString(string(data))
		default:
			sides[side] = document.NewString(label)
			change.Masked = true
		}
	}
	change.Old, change.New = sides[0], sides[1]
	change, anyLeft := r.Ignore.CutBracketed(change, nil)
	if !anyLeft {
		return nil
	}
	return []Section{{Changes: []diff.Change{change}, Old: sides[0], New: sides[1], MatchesFailOn: r.FailOn.Hits(change, nil)}}
}

func isText(data []byte) bool { return utf8.Valid(data) && !bytes.ContainsRune(data, 0) }

// fromKubectl recognises the two temporary directories of kubectl diff.
// See https://github.com/kubernetes/kubectl/blob/v0.34.0/pkg/cmd/diff/diff.go#L687.
func fromKubectl(dir string) bool {
	name := filepath.Base(dir)
	return strings.HasPrefix(name, "LIVE-") || strings.HasPrefix(name, "MERGED-")
}

// walk calls found for each file below root, and for each link to a file. It skips hidden and linked
// directories, with a warning for those that may hold data.
func (r Reader) walk(root string, found func(name string)) error {
	var errs []error
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", root, err))
			return nil
		}
		path := filepath.Join(root, name)
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		// A mounted ConfigMap or Secret has ..data and its like, whose files are also linked beside them.
		ofVolume := strings.HasPrefix(entry.Name(), "..")
		switch {
		case entry.IsDir() && hidden:
			ofVersionControl := slices.Contains([]string{".git", ".hg", ".svn"}, entry.Name())
			if !ofVersionControl && !ofVolume {
				r.Warn(fmt.Errorf("%s is hidden, and is not compared", path))
			}
			return fs.SkipDir
		case entry.Type().IsRegular():
			found(name)
		case entry.Type()&fs.ModeSymlink != 0:
			target, err := os.Stat(path)
			if err != nil || target.Mode().IsRegular() { // Reading a broken link will report what is wrong with it.
				found(name)
			} else if target.IsDir() && !ofVolume {
				r.Warn(fmt.Errorf("%s is a link to a directory, and is not compared", path))
			}
		}
		return nil
	})
	return errors.Join(errs...)
}
