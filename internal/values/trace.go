package values

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Setting is one source's word on a key. Value is nil where it removes the key.
type Setting struct {
	At    string         `json:"at"`
	Value *document.Node `json:"value"`
}

// Trace returns each setting of a key, weakest first.
func (g Grammar) Trace(key string, defaults []*document.Node, overrides []Override) ([]Setting, error) {
	settings := []Setting{}
	var sofar *document.Node
	for _, tree := range defaults {
		value, err := Find(tree, key)
		if err != nil {
			return nil, err
		}
		if sofar = MergeDefaults(sofar, tree); value != nil {
			// A pin is merged twice, and counts where it is stronger.
			setting := Setting{value.Position().String(), value}
			settings = append(slices.DeleteFunc(settings, func(old Setting) bool {
				return old.At == setting.At && document.Equal(old.Value, value)
			}), setting)
		}
	}
	for _, o := range overrides {
		before, _ := Find(sofar, key)
		next, err := g.Apply(sofar, []Override{o})
		if err != nil {
			return nil, err
		}
		sofar = next
		if after, _ := Find(sofar, key); after == nil && before != nil {
			name, _, _ := strings.Cut(o.Arg, "=")
			settings = append(settings, Setting{At: "--" + o.Flag + " " + name})
		} else if after != before {
			settings = append(settings, Setting{WithoutValue(after.Position()).String(), after})
		}
	}
	return settings, nil
}
