// Package sops decrypts files by running the sops program. The plain text stays in memory.
package sops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// Prefix asks for decryption in a file's name, as it does of helm-secrets.
const Prefix = "secrets://"

const cipherStart = "ENC["

// Encrypted reports whether SOPS has encrypted a document.
func Encrypted(n *document.Node) bool {
	return strings.HasPrefix(n.GetText("sops", "mac"), cipherStart)
}

// Holds reports whether a file has such a document.
func Holds(name string, data []byte) bool {
	text, _ := document.Decode(name, data)
	if !bytes.Contains(text, []byte(cipherStart)) {
		return false
	}
	documents, _ := document.ParseYAML(name, text, document.Options{}) // Whoever reads the file next says what is wrong.
	return len(documents) > 0 && Encrypted(documents[0])
}

// Decrypt returns the plain text of a YAML or JSON file, and each value in it that was encrypted.
func Decrypt(ctx context.Context, name string, data []byte) (plain []byte, secrets []string, err error) {
	if data, err = document.Decode(name, data); err != nil {
		return nil, nil, err
	}
	if !Holds(name, data) {
		return nil, nil, fmt.Errorf("%s is not encrypted with SOPS", name)
	}
	var complaint bytes.Buffer
	format := "yaml"
	if bytes.HasPrefix(data, []byte("{")) {
		format = "json"
	}
	cmd := exec.CommandContext(ctx, "sops", "--decrypt", "--input-type", format, "--output-type", "yaml", "/dev/stdin")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(data), &complaint
	if plain, err = cmd.Output(); errors.Is(err, exec.ErrNotFound) {
		return nil, nil, fmt.Errorf("%s is encrypted with SOPS, and the program sops is not installed", name)
	} else if err != nil {
		return nil, nil, fmt.Errorf("sops cannot decrypt %s: %w\n%s", name, err, bytes.TrimSpace(complaint.Bytes()))
	}

	before, _ := document.ParseYAML(name, data, document.Options{})
	after, err := document.ParseYAML(name, plain, document.Options{})
	for _, c := range diff.Compare(document.NewList(before...), document.NewList(after...), diff.Options{}) {
		for n := range c.New.All() {
			if n.Is(document.String) || n.Is(document.Number) {
				secrets = append(secrets, n.Text)
			}
		}
	}
	return plain, secrets, err
}
