package format

import (
	"fmt"

	"github.com/pelletier/go-toml/v2"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// writeTOML checks its output by reading it back, since the encoder silently drops nulls and rounds numbers.
func writeTOML(n *document.Node) ([]byte, error) {
	if n.Kind != document.Map {
		return nil, fmt.Errorf("TOML needs a map, and the document is a %s", n.Kind)
	}
	if path, found := firstNull(nil, n); found {
		return nil, fmt.Errorf("TOML has no null, and %s is one", path)
	}
	text, err := toml.Marshal(n.Native())
	if err != nil || n.IsZero() {
		return text, err
	}
	var written File
	if err := readTOML(&written, text); err != nil {
		return nil, err
	}
	if lost := diff.Compare(n, written.Documents[0], diff.Options{}); len(lost) > 0 {
		return nil, fmt.Errorf("TOML cannot hold %s exactly", lost[0].Path)
	}
	return text, nil
}

func firstNull(path diff.Path, n *document.Node) (diff.Path, bool) {
	for i, item := range n.Items {
		if at, found := firstNull(append(path, diff.Item(diff.Pair{Old: i})), item); found {
			return at, true
		}
	}
	for _, f := range n.Fields {
		if at, found := firstNull(append(path, diff.Field(f.Key)), f.Value); found {
			return at, true
		}
	}
	return path, n.Kind == document.Null
}
