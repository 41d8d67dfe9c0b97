package diff

import (
	"fmt"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// KeyStarts is the set of key prefixes that end before a dot or a bracket, such as app of app.kubernetes.io/name.
// It serves the warning for a pattern that names only such a prefix. The set rules out most patterns at once,
// where trying each one would walk every document again.
type KeyStarts map[string]bool

// Add collects the key prefixes of a document.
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
// The function selects must report whether any of the given patterns selects something in the documents.
func (starts KeyStarts) Check(pattern string, selects func(Patterns) bool) error {
	path := Spellings(pattern)[0]
	if !starts.mayEnd(path) || selects(Patterns{pattern}) {
		return nil
	}
	longerKeys := Patterns{path + ".*", path + "[*"}
	if !selects(longerKeys) {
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
