package values

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"hull.dev/hull/internal/document"
)

// Flags are the -f and --set* flags of one command, each in the order given.
type Flags struct {
	Files, Set, SetString, SetFile, SetJSON []string
}

// Read reads the files that the flags name, "-" from stdin, and checks the
// syntax of everything. It returns the overrides weakest first.
func (f Flags) Read(stdin io.Reader) ([]Override, error) {
	overrides, err := f.read(stdin, File, Set, SetString, SetFile, SetJSON)
	for i := 0; i < len(overrides) && err == nil; i++ {
		_, err = overrides[i].assignments()
	}
	return overrides, err
}

// ReadForChart is Read by Helm's rules: --set-json is the weakest of the --set
// flags, and one --set-file can name several files. The syntax is Helm's to check.
func (f Flags) ReadForChart(stdin io.Reader) ([]Override, error) {
	f.SetFile = strings.FieldsFunc(strings.Join(f.SetFile, ","), func(r rune) bool { return r == ',' })
	return f.read(stdin, File, SetJSON, Set, SetString, SetFile)
}

func (f Flags) read(stdin io.Reader, order ...string) ([]Override, error) {
	if err := checkIndexes(slices.Concat(f.Set, f.SetString, f.SetFile, f.SetJSON)); err != nil {
		return nil, err
	}
	var overrides []Override
	files := fileReader{stdin}
	args := map[string][]string{File: f.Files, Set: f.Set, SetString: f.SetString, SetFile: f.SetFile, SetJSON: f.SetJSON}
	for _, flag := range order {
		for _, arg := range args[flag] {
			o := Override{Flag: flag, Arg: arg}
			if name, reads := o.file(); reads {
				var err error
				if o.Content, err = files.read(name); err != nil {
					return nil, fmt.Errorf("--%s: %w", o.Flag, err)
				}
			}
			overrides = append(overrides, o)
		}
	}
	return overrides, nil
}

func (o Override) file() (name string, reads bool) {
	if o.Flag == SetFile {
		_, name, reads = strings.Cut(o.Arg, "=")
		return strings.TrimPrefix(name, "@"), reads
	}
	return o.Arg, o.Flag == File
}

// fileName is how a file is spelt in positions.
func fileName(arg string) string {
	if arg == "-" {
		return "stdin"
	}
	return arg
}

type fileReader struct {
	stdin io.Reader // nil once it is used up
}

func (r *fileReader) read(name string) (string, error) {
	source := r.stdin
	if name == "-" {
		if r.stdin = nil; source == nil {
			return "", errors.New("standard input can be read only once")
		}
	} else {
		file, err := os.Open(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		source = file
	}
	data, err := document.ReadAll(fileName(name), source, document.MaxFileSize)
	if err != nil {
		return "", err
	}
	text, err := document.Decode(fileName(name), data)
	return string(text), err
}
