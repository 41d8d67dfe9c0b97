package sops

import (
	"bytes"
	"context"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
)

// StandingIn returns a Decrypter that needs no key. An opaque file does not even show its keys, and so comes out empty.
func StandingIn(set mask.StandIns) Decrypter {
	return func(_ context.Context, f *File) (Plain, error) { return Plain{Text: f.withStandIns(set)}, nil }
}

// StandIn returns the file's text with the recorded stand-ins. Only an opaque file's depends on its plain text.
func (f *File) StandIn(plain []byte) []byte {
	if !f.Opaque {
		return f.withStandIns(mask.Recorded)
	}
	if documents := asValues(plain); documents != nil {
		return document.JoinYAML(mask.Recorded.Replace(f.Address, document.NewList(documents...), func(string) bool { return true }).Items)
	} else if len(plain) == 0 {
		return nil
	}
	return []byte(mask.Recorded.Text(f.Address))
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
	switch c := ciphertextOf(n.Text); c.kind {
	case "":
		return n
	case "bool": // Ciphertext is as long as its value, so a boolean is no secret.
		return document.NewBool(c.length == len("true"))
	case "int", "float":
		return set.Number(address)
	}
	return n.WithText(set.Text(address))
}

// linesWithStandIns is for .env and INI files.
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
