package compare

import (
	"bytes"
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/format"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
)

func (o Options) withMasker() Options {
	if o.Masker == nil {
		o.Masker = &mask.Masker{ShowSecrets: o.ShowSecrets}
	}
	return o
}

// learnSecrets teaches the masker the secrets of the Kubernetes objects, so that it hides them everywhere.
// In other data, a secret is masked only in its own field.
func (o Options) learnSecrets(entries []*entry) {
	var objects []*document.Node
	for _, e := range entries {
		if n := e.typed(); object.Is(n) {
			objects = append(objects, n)
		}
	}
	if len(objects) > 0 {
		o.Masker.LearnDocuments(objects...)
	}
}

// learnSecretsOf reads a file of a directory before any is compared, since the password of its Secret may appear in any other file.
func (r Reader) learnSecretsOf(path string) {
	r.Format = cmp.Or(r.Format, format.Of(path))
	mayHoldObjects := r.Format == format.YAML || r.Format == format.JSON
	if r.Masker.ShowSecrets || !mayHoldObjects {
		return
	}
	// The comparison reads the file again, and reports its warnings and errors then.
	r.Warn = func(error) {}
	in, _ := r.Read(path)
	if text, _ := document.Decode(path, in.Data); !bytes.Contains(text, []byte("Secret")) {
		return
	}
	if file, err := r.Parse(in); err == nil {
		entries, _ := entriesOf(file.Documents, Options{})
		r.learnSecrets(entries)
	}
}

// mask hides the secrets of a change between the documents old and new.
func (o Options) mask(c diff.Change, old, new *document.Node) diff.Change {
	shown, masked := o.Masker.Field(mask.Place{Path: c.Path, Old: old, New: new}, c.Old, c.New)
	if masked {
		c.Old, c.New = shown[0], shown[1]
		c.Masked = true
		c.Move = nil // Its keys are not masked, and a masked change cannot be patched anyway.
	}
	return c
}

// maskPath hides the secrets that serve as keys.
func (o Options) maskPath(c diff.Change) diff.Change {
	c.Path = slices.Clone(c.Path)
	for i, step := range c.Path {
		if key := o.Masker.Path(step.Key); key != step.Key {
			c.Path[i].Key = key
			c.Masked = true
		}
		if step.ID == nil {
			continue
		}
		if id, masked := o.Masker.Document(&document.Node{Kind: document.Map, Fields: step.ID}); masked {
			c.Path[i].ID = id.Fields
			c.Masked = true
		}
	}
	return c
}
