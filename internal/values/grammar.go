package values

import (
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Grammar is how one kind of source reads -f and the --set flags. Whatever
// needs to know what an override sets asks the grammar of its source.
type Grammar struct {
	// Order has the flags, weakest first.
	Order []string
	// Parse returns what one override sets.
	Parse func(Override) ([]Assignment, error)
	// ManyFiles says that one --set-file may name several, between commas.
	ManyFiles bool
	// KeepsBytes says that --set-file leaves line ends and encodings as they are.
	KeepsBytes bool
	// KeepsNull says that a null stays in the folded overrides. Otherwise it only shows among their keys.
	KeepsNull bool
}

// Own is the grammar of hull's packages.
var Own = Grammar{Order: []string{File, Set, SetString, SetFile, SetJSON, SetLiteral}, Parse: Override.assignments}

// Assignment merges a value in at a path, which is empty for a whole file.
type Assignment struct {
	path  path
	value *document.Node
}

// WholeFile returns the assignment of a file's tree.
func WholeFile(tree *document.Node) Assignment { return Assignment{value: tree} }

// AssignmentIn returns the assignment that a flag's text, such as a.b[2]=c, has made in an empty tree.
func AssignmentIn(tree *document.Node, flag, text string) Assignment {
	key, _, _ := strings.Cut(text, "=")
	indexes := strings.Count(key, "[") - strings.Count(key, `\[`)
	a := Assignment{value: tree}
	for {
		switch last := len(a.value.Items) - 1; {
		case len(a.value.Fields) == 1:
			a.path = append(a.path, step{key: a.value.Fields[0].Key})
			a.value = a.value.Fields[0].Value
		case last >= 0 && indexes > 0:
			indexes--
			a.path = append(a.path, step{key: strconv.Itoa(last), bracketed: true})
			a.value = a.value.Items[last]
		default:
			place(a.value, &document.Origin{File: "--" + flag + " " + document.Printable(text)})
			return a
		}
	}
}

// Apply lays the overrides over base, the last one strongest. Base may be nil.
//
// A value from a flag stands at its assignment, such as "--set replicas=3".
// Since that may be secret, see WithoutValue before printing it.
func (g Grammar) Apply(base *document.Node, overrides []Override) (*document.Node, error) {
	if base == nil {
		base = document.NewMap()
	}
	var tally Tally
	for _, o := range overrides {
		assignments, err := g.Parse(o)
		if err != nil {
			return nil, err
		}
		for _, a := range assignments {
			if err := tally.Add(a.value); err != nil {
				return nil, err
			}
			at := WithoutValue(a.value.Position())
			if len(a.path)+height(a.value) > document.MaxDepth {
				return nil, &document.Error{At: at, Err: errTooDeep}
			}
			if base, err = a.path.set(base, a.value, &document.Origin{File: at.File}); err != nil {
				return nil, &document.Error{At: at, Err: err}
			}
		}
	}
	return base, nil
}

// Keys returns the dotted keys that the overrides set, sorted. A list in a
// file counts as one key, and an override that does not parse sets none.
func (g Grammar) Keys(overrides []Override) []string {
	var keys []string
	for _, o := range overrides {
		assignments, _ := g.Parse(o)
		for _, a := range assignments {
			keys = appendLeaves(keys, a.path.String(), a.value)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func appendLeaves(keys []string, key string, n *document.Node) []string {
	if len(n.Fields) == 0 && key != "" {
		return append(keys, key)
	}
	for _, f := range n.Fields {
		keys = appendLeaves(keys, Child(key, f.Key), f.Value)
	}
	return keys
}
