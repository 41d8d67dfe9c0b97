package sops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/sys/parallel"
)

// Plain is a file's text, in the file's own format.
type Plain struct {
	Text []byte
	// Secrets are the values in it that were encrypted.
	Secrets []string
}

// Decrypter returns the text to use for an encrypted file. Its errors are of the type [*LockedError].
type Decrypter func(ctx context.Context, f *File) (Plain, error)

// LockedError is a file that cannot be decrypted, or may not be.
type LockedError struct {
	// Reason is one line that names the file, and Detail what sops has said.
	Reason, Detail string
}

func (e *LockedError) Error() string { return strings.TrimSpace(e.Reason + "\n" + e.Detail) }

// Refusing returns a Decrypter that gives a reason, such as "the controller decrypts nothing".
func Refusing(why string) Decrypter {
	return func(_ context.Context, f *File) (Plain, error) {
		return Plain{}, &LockedError{Reason: f.Name + " is encrypted with SOPS, and " + why}
	}
}

// Or returns a Decrypter that gives the files which d cannot decrypt to another.
func (d Decrypter) Or(other Decrypter) Decrypter {
	return func(ctx context.Context, f *File) (Plain, error) {
		if plain, err := d(ctx, f); err == nil || ctx.Err() != nil {
			return plain, err
		}
		return other(ctx, f)
	}
}

// WithKeys returns a Decrypter that runs the sops program, once for each file.
func WithKeys() Decrypter {
	type outcome struct {
		plain Plain
		err   error
	}
	var memo parallel.Memo[[2]string, outcome]
	return func(ctx context.Context, f *File) (Plain, error) {
		// A failure is kept too, since a key service that is out of reach takes long to say so.
		done, _ := memo.Get([2]string{f.Name, f.Digest()}, func() (outcome, error) {
			text, err := f.decrypt(ctx)
			return outcome{Plain{text, f.secretsIn(text)}, err}, ctx.Err()
		})
		return done.plain, done.err
	}
}

// revealing are the complaints of sops that quote a plain value, or a hash of them all.
var revealing = pattern(`(?s)(Input string) .* (does not match)|(MAC mismatch)\..*`)

func (f *File) decrypt(ctx context.Context) ([]byte, error) {
	output := f.format
	if f.Opaque {
		output = "binary"
	}
	args := []string{"--decrypt", "--input-type", f.format, "--output-type", output}
	if f.ignoresMAC {
		args = append(args, "--ignore-mac")
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "sops", append(args, "/dev/stdin")...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(f.text), &complaint
	text, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, &LockedError{Reason: f.Name + " is encrypted with SOPS, and the program sops is not installed"}
	case err != nil:
		const noKey = 128
		if cmd.ProcessState.ExitCode() == noKey {
			err = errors.New("it has none of the file's keys")
		}
		return nil, &LockedError{
			Reason: fmt.Sprintf("sops cannot decrypt %s: %v", f.Name, err),
			Detail: revealing().ReplaceAllString(strings.TrimSpace(complaint.String()), "$1$3 $2"),
		}
	case !f.Opaque && hasOnlyData(f.documents) && hasValuesInData(text):
		return nil, &LockedError{Reason: f.Name + " has values under its only key, data, as if SOPS had encrypted it as one text; " +
			"if so, add .enc to its name, and otherwise give it a second key"}
	}
	return text, nil
}

func hasValuesInData(plain []byte) bool {
	return asValues([]byte(document.NewList(asValues(plain)...).At(0).GetText("data"))) != nil
}

// secretsIn returns the values of the plain text that the file does not show.
func (f *File) secretsIn(plain []byte) (secrets []string) {
	if f.Opaque {
		return SecretsOfOpaque(plain)
	}
	if f.documents == nil {
		for line := range strings.Lines(string(plain)) {
			_, value, found := strings.Cut(line, "=")
			if value = strings.TrimSpace(value); found && !bytes.Contains(f.text, []byte(line)) {
				secrets = append(secrets, value, strings.Trim(value, `"'`))
			}
		}
		return secrets
	}
	decrypted, _ := document.ParseYAML(f.Name, plain, document.Options{}) // sops has written it.
	values := byAddress(document.NewList(decrypted...))
	mask.MapAddressed("", document.NewList(f.documents...), func(address string, n *document.Node) *document.Node {
		if hasCiphertext(n.Text) {
			secrets = append(secrets, mask.Texts(values[address])...)
		}
		return n
	})
	return secrets
}

func byAddress(root *document.Node) map[string]*document.Node {
	scalars := map[string]*document.Node{}
	mask.MapAddressed("", root, func(address string, n *document.Node) *document.Node {
		scalars[address] = n
		return n
	})
	return scalars
}

// SecretsOfOpaque returns those of a text that was encrypted as a whole: each of its values or, if it has none, itself.
func SecretsOfOpaque(plain []byte) []string {
	if documents := asValues(plain); documents != nil {
		return mask.Texts(document.NewList(documents...))
	}
	return []string{string(plain)}
}

// asValues returns nil for a text that is no file of values.
func asValues(text []byte) []*document.Node {
	documents, err := document.ParseYAML("", text, document.Options{Duplicate: func(error) {}})
	if err != nil || !document.NewList(documents...).At(0).Is(document.Map) {
		return nil
	}
	return documents
}
