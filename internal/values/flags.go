package values

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/values/sops"
)

// Flags are the -f and --set* flags of one command, each in the order given.
type Flags struct {
	Files, Set, SetString, SetFile, SetJSON, SetLiteral []string
}

// Empty reports whether no flag was given.
func (f Flags) Empty() bool {
	return len(slices.Concat(f.Files, f.Set, f.SetString, f.SetFile, f.SetJSON, f.SetLiteral)) == 0
}

// Opener returns the file that a flag names.
type Opener func(name string) (Opened, error)

// Opened is a file's content.
type Opened struct {
	Data []byte
	// Name is the one to record for it.
	Name string
	// Secrets are the values in it that were encrypted.
	Secrets []string
	// StandIn is its text with stand-ins for those, and nil for a file that is not encrypted.
	StandIn *StandIn
}

// Decrypting returns an Opener that also decrypts what SOPS has encrypted.
func (open Opener) Decrypting(ctx context.Context, decrypt sops.Decrypter) Opener {
	return func(name string) (Opened, error) {
		name, insists := strings.CutPrefix(name, sops.Prefix)
		file, err := open(name)
		if err != nil {
			return file, err
		}
		openEncrypted := sops.Open
		if insists {
			openEncrypted = sops.MustOpen
		}
		encrypted, err := openEncrypted(fileName(file.Name), file.Data)
		if encrypted == nil {
			return file, err
		}
		plain, err := decrypt(ctx, encrypted)
		file.Data, file.Secrets, file.StandIn = plain.Text, plain.Secrets, &StandIn{Content: string(encrypted.StandIn(plain.Text))}
		return file, err
	}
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

func (g Grammar) withContent(o Override, open Opener) (Override, error) {
	name, reads := o.file()
	if !reads {
		return o, nil
	}
	file, err := open(name)
	if err != nil {
		return o, err
	}
	data, recorded := file.Data, file.Name
	o.Secrets = file.Secrets
	o.Arg = strings.TrimSuffix(o.Arg, name) + recorded
	if file.StandIn != nil {
		o.StandIn = &StandIn{Arg: o.Arg, Content: file.StandIn.Content}
	}
	if o.Flag == File || !g.KeepsBytes {
		data, err = document.Decode(fileName(recorded), data)
	}
	if o.Base64 = !utf8.Valid(data); o.Base64 {
		data = base64.StdEncoding.AppendEncode(nil, data)
	}
	o.Content = string(data)
	return o, err
}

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

// LocalFiles opens the files of this machine, and stdin for "-".
func LocalFiles(stdin io.Reader) Opener {
	return func(name string) (Opened, error) {
		source := stdin
		if name == "-" {
			if stdin = nil; source == nil {
				return Opened{}, errors.New("standard input can be read only once")
			}
		} else {
			file, err := os.Open(name)
			if err != nil {
				return Opened{}, err
			}
			defer file.Close()
			source = file
		}
		data, err := document.ReadAll(fileName(name), source, document.MaxFileSize)
		return Opened{Data: data, Name: name}, err
	}
}
