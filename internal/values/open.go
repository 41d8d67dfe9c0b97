package values

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/values/sops"
)

// Opener returns the file that a flag names.
type Opener func(name string) (Opened, error)

// Opened is a file's content.
type Opened struct {
	Data []byte
	// Name is the name to store in the release record.
	Name string
	// Secrets are the values in it that were encrypted.
	Secrets []string
	// StandIn is its text with stand-ins for the secrets. It is nil if the file is not encrypted.
	StandIn *StandIn
}

// Decrypting returns an Opener that also decrypts what SOPS has encrypted.
func (open Opener) Decrypting(ctx context.Context, decrypt sops.Decrypter) Opener {
	return func(name string) (Opened, error) {
		name, mustBeEncrypted := strings.CutPrefix(name, sops.Prefix)
		file, err := open(name)
		if err != nil {
			return file, err
		}
		openEncrypted := sops.Open
		if mustBeEncrypted {
			openEncrypted = sops.MustOpen
		}
		encrypted, err := openEncrypted(fileName(file.Name), file.Data)
		if encrypted == nil {
			return file, err
		}
		plain, err := decrypt(ctx, encrypted)
		file.Data = plain.Text
		file.Secrets = plain.Secrets
		file.StandIn = &StandIn{Content: string(encrypted.StandIn(plain.Text))}
		return file, err
	}
}

// LocalFiles opens the files of this machine, and stdin for "-".
func LocalFiles(stdin io.Reader) Opener {
	return func(name string) (Opened, error) {
		source := stdin
		if name == "-" {
			if stdin == nil {
				return Opened{}, errors.New("standard input can be read only once")
			}
			stdin = nil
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
