package diff

import (
	"fmt"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// KeyStarts are the parts of keys that end before a dot or a bracket, such as app of app.kubernetes.io/name.
// They rule most patterns out at once, where trying each would walk every document again.
type KeyStarts map[string]bool

// Add notes those of a document.
func (starts KeyStarts) Add(root *document.Node) {
	if root == nil {
		return
	}
	for _, f := range root.Fields {
		for i := 1; i < len(f.Key); i++ {
			if f.Key[i] == '.' || f.Key[i] == '[' {
				starts[f.Key[:i]] = true
			}
		}
		starts.Add(f.Value)
	}
	for _, item := range root.Items {
		starts.Add(item)
	}
}

// Check returns a warning for a pattern that selects nothing, but is the start of a key.
// Selects says whether some patterns select anything in the documents.
func (starts KeyStarts) Check(pattern string, selects func(Patterns) bool) error {
	path := Spellings(pattern)[0]
	if !starts.mayEnd(path) || selects(Patterns{pattern}) || !selects(Patterns{path + ".*", path + "[*"}) {
		return nil
	}
	return fmt.Errorf("the pattern %s matches no whole key; for the keys that start with it, write %[1]s*", document.Printable(path))
}

// mayEnd reports whether a pattern could end where one of the starts does.
func (starts KeyStarts) mayEnd(pattern string) bool {
	tail := pattern[strings.LastIndex(pattern, "*")+1:]
	if tail == "" {
		return false
	}
	for start := range starts {
		if strings.HasSuffix(tail, start) || strings.HasSuffix(start, tail) {
			return true
		}
	}
	return false
}
