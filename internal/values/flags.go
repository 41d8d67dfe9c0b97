package values

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"hull.dev/hull/internal/data/document"
)

// Flags are the -f and --set* flags of one command, each in the order given.
type Flags struct {
	Files, Set, SetString, SetFile, SetJSON, SetLiteral []string
}

// Empty reports whether no flag was given.
func (f Flags) Empty() bool {
	return len(slices.Concat(f.Files, f.Set, f.SetString, f.SetFile, f.SetJSON, f.SetLiteral)) == 0
}

// Read reads the files that the flags name, and checks the syntax of everything. It returns the overrides weakest first.
func (g Grammar) Read(f Flags, open Opener) ([]Override, error) {
	if g.ManyFiles {
		f.SetFile = strings.FieldsFunc(strings.Join(f.SetFile, ","), func(r rune) bool { return r == ',' })
	}
	if err := checkIndexes(slices.Concat(f.Set, f.SetString, f.SetFile, f.SetJSON, f.SetLiteral)); err != nil {
		return nil, err
	}
	var overrides []Override
	args := map[string][]string{
		File: f.Files, Set: f.Set, SetString: f.SetString, SetFile: f.SetFile, SetJSON: f.SetJSON, SetLiteral: f.SetLiteral,
	}
	for _, flag := range g.Order {
		for _, arg := range args[flag] {
			o, err := g.withContent(Override{Flag: flag, Arg: arg}, open)
			if err != nil {
				return nil, fmt.Errorf("--%s: %w", flag, err)
			}
			if _, err := g.Parse(o); err != nil {
				return nil, err
			}
			overrides = append(overrides, o)
		}
	}
	return overrides, nil
}

// withContent reads the file that an override names, if any, into the override. Later renders then need no file.
func (g Grammar) withContent(o Override, open Opener) (Override, error) {
	name, reads := o.file()
	if !reads {
		return o, nil
	}
	file, err := open(name)
	if err != nil {
		return o, err
	}
	data := file.Data
	o.Secrets = file.Secrets
	o.Arg = strings.TrimSuffix(o.Arg, name) + file.Name
	if file.StandIn != nil {
		o.StandIn = &StandIn{Arg: o.Arg, Content: file.StandIn.Content}
	}
	if o.Flag == File || !g.KeepsBytes {
		data, err = document.Decode(fileName(file.Name), data)
	}
	if !utf8.Valid(data) { // The record is JSON, which holds only UTF-8.
		o.Base64 = true
		data = base64.StdEncoding.AppendEncode(nil, data)
	}
	o.Content = string(data)
	return o, err
}

// file returns the name of the file that a -f or a --set-file reads.
func (o Override) file() (name string, reads bool) {
	if o.Flag == SetFile {
		_, name, reads = strings.Cut(o.Arg, "=")
		return strings.TrimPrefix(name, "@"), reads
	}
	return o.Arg, o.Flag == File
}

// FileName is how the file of a -f is spelt in positions.
func (o Override) FileName() string { return fileName(o.Arg) }

func fileName(arg string) string {
	if arg == "-" {
		return "stdin"
	}
	return arg
}
