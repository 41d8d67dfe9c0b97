// Package sops reads files that SOPS has encrypted.
//
// [Open] tells an encrypted file from a plain one, and a [Decrypter] turns it into text: by running
// the sops program, by putting stand-ins in place of its secrets, or by refusing. The plain text stays in memory.
//
// The Check functions catch ciphertext that would reach a cluster because nothing decrypted it.
package sops

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
)

// Prefix before a file's name demands that the file is decrypted. The spelling is that of the helm-secrets plugin.
const Prefix = "secrets://"

// The formats, as the sops program names them.
const (
	yamlFormat   = "yaml"
	jsonFormat   = "json"
	dotenvFormat = "dotenv"
	iniFormat    = "ini"
)

// File is an encrypted file.
type File struct {
	// Name is for messages.
	Name string
	// Address names the file in records and in stand-ins, so it must be the same from any working directory.
	Address string
	// Opaque says that sops encrypted the whole file as one value, as it does for an extension that it does not know.
	// See https://github.com/getsops/sops/blob/v3.10.2/cmd/sops/formats/formats.go#L56.
	Opaque bool
	// Nameless says that it is a manifest whose kind or name is encrypted too.
	Nameless bool

	format string
	text   []byte
	// documents are the parsed YAML or JSON, without the sops key. They are nil for the other formats.
	documents []*document.Node
	// ignoresMAC skips the check of the whole file's integrity. See DecryptObject.
	ignoresMAC bool
}

// Digest is a hash of the ciphertext, so it shows without a key whether the file has changed.
func (f *File) Digest() string { return fmt.Sprintf("sha256:%x", sha256.Sum256(f.text)) }

var (
	dotenvMetadata = pattern(`(?m)^sops_mac=ENC\[`)
	iniMetadata    = pattern(`(?m)^\[sops\]$`)
	topMetadata    = pattern(`(?m)^(sops|\s*"sops"):`)
	conflictMarker = pattern(`(?m)^<{7} `)
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Open returns an encrypted file, or nil if the file is not encrypted. It returns an error for an encrypted file that is damaged.
func Open(name string, data []byte) (*File, error) {
	text, err := document.Decode(name, data)
	if err != nil || !hasCiphertext(string(text)) {
		return nil, nil //nolint:nilerr // A file that is not text is not encrypted, and its next reader reports the error.
	}
	f := &File{Name: name, Address: path.Base(name), text: text}
	if at := conflictMarker().FindIndex(text); at != nil {
		line := 1 + bytes.Count(text[:at[0]], []byte("\n"))
		return nil, damaged(document.Errorf(document.Position{File: name, Line: line}, "a merge has left a conflict here"))
	}
	var repeated error
	noteRepeat := func(err error) { repeated = cmp.Or(repeated, err) }
	documents, err := document.ParseYAML(name, text, document.Options{Duplicate: noteRepeat})
	switch {
	case dotenvMetadata().Match(text):
		f.format = dotenvFormat
	case iniMetadata().Match(text):
		f.format = iniFormat
	case err != nil && topMetadata().Match(text):
		return nil, damaged(err)
	case !slices.ContainsFunc(documents, Encrypted):
		return nil, Check(document.NewList(documents...))
	case repeated != nil:
		return nil, damaged(repeated)
	default:
		f.setDocuments(documents)
	}
	return f, nil
}

// MustOpen is like Open, but a file that is not encrypted is an error.
func MustOpen(name string, data []byte) (*File, error) {
	f, err := Open(name, data)
	if f == nil && err == nil {
		err = fmt.Errorf("%s is not encrypted with SOPS", name)
	}
	return f, err
}

func damaged(cause error) error {
	return fmt.Errorf("%w; the file is encrypted with SOPS and damaged, so restore it from git and repeat the change with sops", cause)
}

func (f *File) setDocuments(documents []*document.Node) {
	extensions := []string{".yaml", ".yml"}
	f.format = yamlFormat
	if bytes.HasPrefix(f.text, []byte("{")) {
		f.format = jsonFormat
		extensions = []string{".json"}
	}
	for _, d := range documents {
		f.documents = append(f.documents, withoutComments(d.With("sops", nil)))
	}
	f.Opaque = hasOnlyData(f.documents) && !slices.Contains(extensions, strings.ToLower(path.Ext(f.Name)))
}

// hasOnlyData reports whether a file has the form in which sops stores an opaque one: a single string under the key data.
// See https://github.com/getsops/sops/blob/v3.10.2/stores/json/store.go#L48.
func hasOnlyData(documents []*document.Node) bool {
	hasOneKey := len(documents) == 1 && len(documents[0].Fields) == 1
	return hasOneKey && documents[0].Get("data").Is(document.String)
}

// Encrypted reports whether a document has the metadata of SOPS.
func Encrypted(n *document.Node) bool { return hasCiphertext(n.GetText("sops", "mac")) }

// withoutComments drops the items that sops makes of the comments in a list. They would shift the indexes of the real items.
// See appendCommentToList in https://github.com/getsops/sops/blob/v3.10.2/stores/yaml/store.go#L27.
func withoutComments(n *document.Node) *document.Node {
	fields, items := slices.Clone(n.Fields), slices.Clone(n.Items)
	for i, f := range fields {
		fields[i].Value = withoutComments(f.Value)
	}
	for i, item := range items {
		items[i] = withoutComments(item)
	}
	switch n.Kind {
	case document.Map:
		return n.WithFields(fields)
	case document.List:
		isComment := func(item *document.Node) bool { return ciphertextOf(item.Text).kind == "comment" }
		return n.WithItems(slices.DeleteFunc(items, isComment))
	}
	return n
}

// RefuseAsDefaults returns an error if a file of default values is encrypted. Defaults are published
// with the package, and many commands read them, so they are never decrypted.
func RefuseAsDefaults(name string, data []byte) error {
	f, err := Open(name, data)
	if f != nil {
		return errors.New(name + " is encrypted with SOPS, and would be used as its ciphertext; " +
			"move it out of the package, and pass it with -f")
	}
	return err
}
