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
	// Reason is one line that names the file, and Detail is the error output of sops.
	Reason, Detail string
}

func (e *LockedError) Error() string { return strings.TrimSpace(e.Reason + "\n" + e.Detail) }

// Refusing returns a Decrypter that always fails, with a reason such as "the controller decrypts nothing".
func Refusing(why string) Decrypter {
	return func(_ context.Context, f *File) (Plain, error) {
		return Plain{}, &LockedError{Reason: f.Name + " is encrypted with SOPS, and " + why}
	}
}

// Or returns a Decrypter that tries d, and falls back to other if that fails.
func (d Decrypter) Or(other Decrypter) Decrypter {
	return func(ctx context.Context, f *File) (Plain, error) {
		plain, err := d(ctx, f)
		if err == nil || ctx.Err() != nil {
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
		// A failure is cached too, since an unreachable key service takes long to time out. A cancelled run is not.
		done, _ := memo.Get([2]string{f.Name, f.Digest()}, func() (outcome, error) {
			text, err := f.decrypt(ctx)
			return outcome{Plain{text, f.secretsIn(text)}, err}, ctx.Err()
		})
		return done.plain, done.err
	}
}

// revealingErrors matches the errors of sops that quote a plain value, or a hash of all of them. See
// https://github.com/getsops/sops/blob/v3.10.2/aes/cipher.go#L60 and
// https://github.com/getsops/sops/blob/v3.10.2/cmd/sops/common/common.go#L104.
var revealingErrors = pattern(`(?s)(Input string) .* (does not match)|(MAC mismatch)\..*`)

// decrypt runs sops with the file on its standard input, so that nothing is written to disk.
func (f *File) decrypt(ctx context.Context) ([]byte, error) {
	output := f.format
	if f.Opaque {
		output = "binary"
	}
	args := []string{"--decrypt", "--input-type", f.format, "--output-type", output}
	if f.ignoresMAC {
		args = append(args, "--ignore-mac")
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "sops", append(args, "/dev/stdin")...)
	cmd.Stdin = bytes.NewReader(f.text)
	cmd.Stderr = &stderr
	text, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, &LockedError{Reason: f.Name + " is encrypted with SOPS, and the program sops is not installed"}
	case err != nil:
		const noKey = 128 // CouldNotRetrieveKey in https://github.com/getsops/sops/blob/v3.10.2/cmd/sops/codes/codes.go.
		if cmd.ProcessState.ExitCode() == noKey {
			err = errors.New("none of your keys can decrypt it")
		}
		return nil, &LockedError{
			Reason: fmt.Sprintf("sops cannot decrypt %s: %v", f.Name, err),
			Detail: revealingErrors().ReplaceAllString(strings.TrimSpace(stderr.String()), "$1$3 $2"),
		}
	case f.mayBeRenamedOpaque(text):
		return nil, &LockedError{Reason: f.Name + " has values under its only key, data, as if SOPS had encrypted it as one text; " +
			"if so, add .enc to its name, and otherwise give it a second key"}
	}
	return text, nil
}

// mayBeRenamedOpaque reports whether a YAML or JSON file looks like one that was encrypted as a whole and then renamed.
// All its values would then arrive as one string under the key data, and so have no effect.
func (f *File) mayBeRenamedOpaque(plain []byte) bool {
	if f.Opaque || !hasOnlyData(f.documents) {
		return false
	}
	data := document.NewList(asValues(plain)...).At(0).GetText("data")
	return asValues([]byte(data)) != nil
}

// secretsIn returns the values of the plain text that were encrypted. sops can be told to leave some values readable.
func (f *File) secretsIn(plain []byte) (secrets []string) {
	if f.Opaque {
		return SecretsOfOpaque(plain)
	}
	if f.documents == nil { // It is a .env or an INI file.
		for line := range strings.Lines(string(plain)) {
			_, value, found := strings.Cut(line, "=")
			value = strings.TrimSpace(value)
			if found && !bytes.Contains(f.text, []byte(line)) {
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

// byAddress returns the scalars of a tree by their addresses, which are the same before and after decryption.
func byAddress(root *document.Node) map[string]*document.Node {
	scalars := map[string]*document.Node{}
	mask.MapAddressed("", root, func(address string, n *document.Node) *document.Node {
		scalars[address] = n
		return n
	})
	return scalars
}

// SecretsOfOpaque returns the secrets of a text that was encrypted as a whole: each of its values if it is YAML, or else the text.
func SecretsOfOpaque(plain []byte) []string {
	if documents := asValues(plain); documents != nil {
		return mask.Texts(document.NewList(documents...))
	}
	return []string{string(plain)}
}

// asValues parses a file of values, and returns nil for any other text.
func asValues(text []byte) []*document.Node {
	documents, err := document.ParseYAML("", text, document.Options{Duplicate: func(error) {}})
	if err != nil || !document.NewList(documents...).At(0).Is(document.Map) {
		return nil
	}
	return documents
}
