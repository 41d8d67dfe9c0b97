package values

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Setting is the value that one file or flag gives a key. Value is nil if it removes the key.
type Setting struct {
	At    string         `json:"at"`
	Value *document.Node `json:"value"`
}

// Trace returns each setting of a key, weakest first.
func (g Grammar) Trace(key string, defaults []*document.Node, overrides []Override) ([]Setting, error) {
	settings := []Setting{}
	var merged *document.Node
	for _, tree := range defaults {
		value, err := Find(tree, key)
		if err != nil {
			return nil, err
		}
		merged = MergeDefaults(merged, tree)
		if value == nil {
			continue
		}
		// The same setting can be among the defaults twice. Only its last place is listed, since that is the one that counts.
		at := value.Position().String()
		settings = slices.DeleteFunc(settings, func(old Setting) bool { return old.At == at && document.Equal(old.Value, value) })
		settings = append(settings, Setting{at, value})
	}
	for _, o := range overrides {
		before, _ := Find(merged, key)
		next, err := g.Apply(merged, []Override{o})
		if err != nil {
			return nil, err
		}
		merged = next
		after, _ := Find(merged, key)
		if after == nil && before != nil {
			name, _, _ := strings.Cut(o.Arg, "=")
			settings = append(settings, Setting{At: "--" + o.Flag + " " + name})
		} else if after != before {
			settings = append(settings, Setting{WithoutValue(after.Position()).String(), after})
		}
	}
	return settings, nil
}
