package source

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// substitutePrefix starts the keys of the substitutes in Generated. A substitute is a list of two
// texts in base64: one that the templates render, and the one from an existing Secret that replaces it.
const substitutePrefix = "kept:"

func substituteKey(rendered string) string {
	return fmt.Sprintf("%s%x", substitutePrefix, sha256.Sum256([]byte(rendered)))
}

// Substitute applies the substitutes among known to the objects and the notes.
// It also adds them to Generated, so that later renders apply them too.
func (r *Rendered) Substitute(known map[string]*document.Node) {
	for _, key := range slices.Sorted(maps.Keys(known)) {
		if !strings.HasPrefix(key, substitutePrefix) {
			continue
		}
		if r.Generated != nil {
			r.Generated[key] = known[key]
		}
		from, to := decode(known[key].At(0).GetText()), decode(known[key].At(1).GetText())
		r.Notes = replaceText(r.Notes, from, to)
		for _, objects := range r.Lists() {
			for i, o := range objects {
				objects[i].Node = replaceAll(o.Node, from, to)
			}
		}
	}
}

func replaceAll(n *document.Node, from, to string) *document.Node {
	return n.MapScalars(func(scalar *document.Node) *document.Node {
		if scalar.Is(document.String) {
			return scalar.WithText(replaceText(scalar.Text, from, to))
		}
		return scalar
	})
}

// replaceText replaces inside base64 too.
func replaceText(text, from, to string) string {
	if len(from) < minPasswordLength {
		return text
	}
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && strings.Contains(string(decoded), from) {
		return base64.StdEncoding.EncodeToString([]byte(strings.ReplaceAll(string(decoded), from, to)))
	}
	return strings.ReplaceAll(text, from, to)
}
