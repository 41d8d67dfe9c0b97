package sops

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

const cipherStart = "ENC[AES256_GCM,"

var (
	anyCiphertext   = pattern(`ENC\[AES256_GCM,data:[A-Za-z0-9+/=]*[,\]]`)
	wholeCiphertext = pattern(`^ENC\[AES256_GCM,data:([A-Za-z0-9+/=]*),iv:[^,]+,tag:[^,]+,type:(\w+)\]$`)
	// macOfFile is in the metadata of a file of any format.
	macOfFile = pattern(`\b(sops_)?mac"?\s*[:=]\s*["']?ENC\[`)
)

func hasCiphertext(text string) bool {
	return strings.Contains(text, cipherStart) && anyCiphertext().MatchString(text)
}

// ciphertext is what an encrypted value tells with no key. It is zero for a plain value.
type ciphertext struct {
	kind   string
	length int
}

func ciphertextOf(text string) ciphertext {
	parts := wholeCiphertext().FindStringSubmatch(text)
	if parts == nil {
		return ciphertext{}
	}
	data, _ := base64.StdEncoding.DecodeString(parts[1])
	return ciphertext{parts[2], len(data)}
}

// Check refuses ciphertext that nothing can decrypt any more, since it has parted from its metadata.
// With the metadata, it is for an operator or a container to decrypt.
func Check(n *document.Node) error { return check(n, func(*document.Node) bool { return true }) }

// CheckValues is Check for the values that templates saw, since they may have respelt ciphertext.
// A part with metadata of its own must be a manifest, or have reached an object whole.
func CheckValues(values *document.Node, objects []object.Object) error {
	return check(values, func(encrypted *document.Node) bool {
		return object.Is(encrypted) || slices.ContainsFunc(objects, func(o object.Object) bool {
			return strings.Contains(readable(o).String(), encrypted.GetText("sops", "mac"))
		})
	})
}

func check(n *document.Node, passes func(encrypted *document.Node) bool) error {
	if Encrypted(n) && passes(n) {
		return nil
	}
	if isLoose(n.GetText()) {
		return document.Errorf(n.Position(), "a value is encrypted with SOPS, and would be used as its ciphertext")
	}
	for _, f := range n.Entries() {
		if err := check(f.Value, passes); err != nil && f.Value.Position().File == "" {
			return fmt.Errorf("%s: %w", document.Printable(f.Key), err)
		} else if err != nil {
			return err
		}
	}
	for _, item := range n.Elements() {
		if err := check(item, passes); err != nil {
			return err
		}
	}
	return nil
}

func isLoose(text string) bool { return hasCiphertext(text) && !macOfFile().MatchString(text) }

// CheckObject refuses an object that would carry ciphertext into a cluster, unless its operator decrypts it.
func CheckObject(o object.Object) error {
	if NeedsDecrypting(o.Node) {
		return document.Errorf(o.Position(), "this document is encrypted with SOPS, and would be applied as its ciphertext")
	}
	return Check(readable(o))
}

// readable decodes a Secret's data.
func readable(o object.Object) *document.Node {
	if object.Secret.Is(o) {
		return o.With("data", o.Get("data").MapScalars(decoded))
	}
	return o.Node
}

func decoded(n *document.Node) *document.Node {
	if data, err := base64.StdEncoding.DecodeString(n.GetText()); err == nil && n != nil {
		return n.WithText(string(data))
	}
	return n
}
