package sops

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Check refuses ciphertext that has been separated from its sops metadata, since nothing can decrypt it any more.
// Ciphertext with its metadata is allowed, because an operator or a container may decrypt it.
func Check(n *document.Node) error { return check(n, func(*document.Node) bool { return true }) }

// CheckValues is like Check, for the values that the templates were given. The rendered objects are not enough to check,
// since a template may have encoded the ciphertext. A subtree with its own metadata is allowed only if it is
// a manifest, or if that metadata has reached one of the objects.
func CheckValues(values *document.Node, objects []object.Object) error {
	return check(values, func(encrypted *document.Node) bool {
		return object.Is(encrypted) || slices.ContainsFunc(objects, func(o object.Object) bool {
			return strings.Contains(withDecodedData(o).String(), encrypted.GetText("sops", "mac"))
		})
	})
}

// check looks for ciphertext without metadata in n. It skips each encrypted document that allowed accepts.
func check(n *document.Node, allowed func(encrypted *document.Node) bool) error {
	if Encrypted(n) && allowed(n) {
		return nil
	}
	if lacksMetadata(n.GetText()) {
		return document.Errorf(n.Position(), "a value is encrypted with SOPS, and would be used as its ciphertext")
	}
	for _, f := range n.Entries() {
		err := check(f.Value, allowed)
		if err == nil {
			continue
		}
		if f.Value.Position().File == "" { // With no file and line to name, the error names the keys.
			return fmt.Errorf("%s: %w", document.Printable(f.Key), err)
		}
		return err
	}
	for _, item := range n.Elements() {
		if err := check(item, allowed); err != nil {
			return err
		}
	}
	return nil
}

func lacksMetadata(text string) bool { return hasCiphertext(text) && !macOfFile().MatchString(text) }

// CheckObject refuses an object that would carry ciphertext into a cluster, unless its operator decrypts it.
func CheckObject(o object.Object) error {
	if NeedsDecrypting(o.Node) {
		return document.Errorf(o.Position(), "this document is encrypted with SOPS, and would be applied as its ciphertext")
	}
	return Check(withDecodedData(o))
}

// withDecodedData returns an object in which a Secret's data are no longer base64.
func withDecodedData(o object.Object) *document.Node {
	if object.Secret.Is(o) {
		return o.With("data", o.Get("data").MapScalars(decoded))
	}
	return o.Node
}

func decoded(n *document.Node) *document.Node {
	data, err := base64.StdEncoding.DecodeString(n.GetText())
	if n == nil || err != nil {
		return n
	}
	return n.WithText(string(data))
}
