package sops

import (
	"bytes"
	"context"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
)

// StandingIn returns a Decrypter that needs no key, and puts stand-ins in place of the secrets.
// An opaque file does not even show the names of its values, so it comes out empty.
func StandingIn(set mask.StandIns) Decrypter {
	return func(_ context.Context, f *File) (Plain, error) { return Plain{Text: f.withStandIns(set)}, nil }
}

// StandIn returns the file's text with the stand-ins of [mask.Recorded]. The plain text is needed only for an opaque file.
func (f *File) StandIn(plain []byte) []byte {
	if !f.Opaque {
		return f.withStandIns(mask.Recorded)
	}
	if len(plain) == 0 {
		return nil
	}
	documents := asValues(plain)
	if documents == nil {
		return []byte(mask.Recorded.Text(f.Address))
	}
	all := func(string) bool { return true }
	return document.JoinYAML(mask.Recorded.Replace(f.Address, document.NewList(documents...), all).Items)
}

func (f *File) withStandIns(set mask.StandIns) []byte {
	switch {
	case f.Opaque:
		return nil
	case f.documents == nil:
		return f.linesWithStandIns(set)
	}
	documents := mask.MapAddressed(f.Address, document.NewList(f.documents...), func(address string, n *document.Node) *document.Node {
		return standInFor(set, address, n)
	})
	if f.format == jsonFormat {
		return documents.At(0).IndentedJSON()
	}
	return document.JoinYAML(documents.Items)
}

func standInFor(set mask.StandIns, address string, n *document.Node) *document.Node {
	c := ciphertextOf(n.Text)
	switch c.kind {
	case "":
		return n
	case "bool":
		// sops encrypts "True" or "False" without padding, so the length gives the value away.
		// See https://github.com/getsops/sops/blob/v3.10.2/aes/cipher.go#L180.
		return document.NewBool(c.length == len("true"))
	case "int", "float":
		return set.Number(address)
	}
	return n.WithText(set.Text(address))
}

// linesWithStandIns is withStandIns for .env and INI files. It drops the comments and the sops metadata.
func (f *File) linesWithStandIns(set mask.StandIns) []byte {
	var out bytes.Buffer
	section := ""
	for line := range strings.Lines(string(f.text)) {
		key, value, isSetting := strings.Cut(line, "=")
		if strings.HasPrefix(line, "[") {
			section = strings.TrimSpace(line)
		}
		isMetadata := section == "[sops]" || strings.HasPrefix(key, "sops_")
		isComment := strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";")
		switch {
		case isMetadata || isComment:
		case isSetting && hasCiphertext(value):
			out.WriteString(key + "=" + set.Text(f.Address+section+strings.TrimSpace(key)) + "\n")
		default:
			out.WriteString(line)
		}
	}
	return out.Bytes()
}
