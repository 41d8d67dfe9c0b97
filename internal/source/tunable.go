package source

import (
	"context"

	"hull.dev/hull/internal/data/document"
)

// Tunable is a source that has values. source/effect finds out what each of them does.
type Tunable interface {
	Source
	// ForTrials returns the source's Render, made cheaper for many calls that differ only in Input.Edits.
	// Its results share their objects, and may lack the merged values.
	ForTrials() Renderer
	// Vocabulary returns what tells which keys the source knows.
	Vocabulary(ctx context.Context, in Input) (Vocabulary, error)
}

// Vocabulary is all that a source says about its values, in the parts that are switched off too.
type Vocabulary struct {
	// Defaults are the values with no overrides.
	Defaults *document.Node
	// Declared has the keys that a schema names. Its leaves are null.
	Declared *document.Node
	// Roots are the keys, as --set spells them, under which a subchart finds its own values.
	Roots []string
	// Texts are those that may mention a key: the templates, and the files that those can run.
	Texts [][]byte
}

// DeclaredIn returns the keys that a JSON Schema names, for Vocabulary.Declared.
func DeclaredIn(schema *document.Node) *document.Node {
	declared := document.NewNull()
	for _, property := range schema.Get("properties").Entries() {
		declared = declared.With(property.Key, DeclaredIn(property.Value))
	}
	return declared
}
