package sops

import (
	"cmp"
	"context"
	"path"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
)

// NeedsDecrypting reports whether a manifest is encrypted, and is not for an operator to decrypt.
// Those operators have SOPS in the name of their kind or their group, as SopsSecret does.
func NeedsDecrypting(n *document.Node) bool {
	if !Encrypted(n) {
		return false
	}
	o := object.Object{Node: n}
	return hasCiphertext(o.APIVersion()+o.Kind()) || !strings.Contains(strings.ToLower(o.APIVersion()+o.Kind()), "sops")
}

// identityOf returns the fields that say which object this is. They are ciphertext too, unless sops was told to encrypt only the data.
func identityOf(o object.Object) string {
	return strings.Join([]string{o.APIVersion(), o.Kind(), o.Namespace(), o.Name()}, "/")
}

// DecryptObject returns a manifest with its values decrypted, and all else as it was written.
// It returns nil if the object's kind or name would be a stand-in, since nobody can then tell which object it is.
//
// It does not check the file's MAC, which kustomize or a new label has often broken. Each value is still authenticated.
// Flux does the same: see https://github.com/fluxcd/kustomize-controller/blob/v1.6.0/internal/decryptor/decryptor.go#L134.
func DecryptObject(ctx context.Context, decrypt Decrypter, n *document.Node) (*document.Node, error) {
	n = withoutComments(n)
	o := object.Object{Node: n}
	body := n.With("sops", nil)
	f := &File{
		Name:       n.Position().File,
		Address:    strings.TrimPrefix(o.Namespace()+"/"+o.ID().String(), "/"),
		Nameless:   hasCiphertext(identityOf(o)),
		format:     yamlFormat,
		text:       n.YAML(),
		documents:  []*document.Node{body},
		ignoresMAC: true,
	}
	if f.Nameless {
		f.Address = path.Base(f.Name)
	}
	plain, err := decrypt(ctx, f)
	if err != nil {
		return nil, err
	}
	documents, err := document.ParseYAML(f.Name, plain.Text, document.Options{})
	values := byAddress(document.NewList(documents...).At(0))
	o.Node = mask.MapAddressed("", body, func(address string, scalar *document.Node) *document.Node {
		if !hasCiphertext(scalar.Text) {
			return scalar
		}
		return cmp.Or(values[address], scalar)
	})
	if f.Nameless && mask.HoldsStandIn(document.NewString(identityOf(o))) {
		return nil, err
	}
	return o.Node, err
}
