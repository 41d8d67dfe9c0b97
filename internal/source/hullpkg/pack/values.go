package pack

import (
	"context"
	"errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// valuesReader reads a file of values.
type valuesReader func(l fetch.Location, name string) (*document.Node, error)

// readDefaults reads values.yaml or values.yml.
func readDefaults(l fetch.Location, read valuesReader) (*document.Node, error) {
	if info, _ := l.Stat("values.yml"); info == nil {
		return read(l, "values.yaml")
	}
	if info, _ := l.Stat("values.yaml"); info != nil {
		return nil, l.ErrorAt("values.yml", errors.New("there is a values.yaml too; keep one of them"))
	}
	return read(l, "values.yml")
}

// readPlain is the reader for a package's defaults, which must not be encrypted.
func readPlain(l fetch.Location, name string) (*document.Node, error) {
	data, err := l.Read(name)
	if err == nil {
		err = sops.RefuseAsDefaults(l.Spell(name), data)
	}
	if err != nil {
		return nil, err
	}
	return values.Parse(l.Spell(name), data)
}

// decrypting returns the reader for profiles and environments.
func decrypting(ctx context.Context, decrypt sops.Decrypter) valuesReader {
	return func(l fetch.Location, name string) (*document.Node, error) {
		open := values.Opener(func(string) (values.Opened, error) {
			data, err := l.Read(name)
			return values.Opened{Data: data, Name: l.Spell(name)}, err
		})
		file, err := open.Decrypting(ctx, l.Decrypter(decrypt))(name)
		if err != nil {
			return nil, err
		}
		return values.Parse(file.Name, file.Data)
	}
}
