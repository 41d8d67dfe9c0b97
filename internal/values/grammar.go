package values

import (
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Grammar is how one kind of source reads -f and the --set flags. Only the
// grammar of a release's source can tell what one of its overrides sets.
type Grammar struct {
	// Order has the flags, weakest first. As in Helm, the kind of flag decides and not its place on the command line,
	// but Helm puts --set-json before --set. See https://github.com/helm/helm/blob/v4.3.2/pkg/cli/values/options.go#L48.
	Order []string
	// Parse returns what one override sets.
	Parse func(Override) ([]Assignment, error)
	// ManyFiles says that one --set-file may name several, between commas.
	ManyFiles bool
	// KeepsBytes says that --set-file leaves line ends and encodings as they are.
	KeepsBytes bool
	// KeepsNull says that a null stays when the overrides are merged into one tree. Otherwise only Keys shows it.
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

// AssignmentIn recovers an assignment from the tree that another parser, such as Helm's, built from one flag's text.
// For a.b[2]=c it follows the tree down to c, and enters as many lists as the key has indexes.
func AssignmentIn(tree *document.Node, flag, text string) Assignment {
	key, _, _ := strings.Cut(text, "=")
	indexes := strings.Count(key, "[") - strings.Count(key, `\[`)
	a := Assignment{value: tree}
	for {
		last := len(a.value.Items) - 1
		switch {
		case len(a.value.Fields) == 1:
			a.path = append(a.path, step{key: a.value.Fields[0].Key})
			a.value = a.value.Fields[0].Value
		case last >= 0 && indexes > 0:
			indexes--
			a.path = append(a.path, step{key: strconv.Itoa(last), bracketed: true})
			a.value = a.value.Items[last]
		default:
			setOrigin(a.value, &document.Origin{File: "--" + flag + " " + document.Printable(text)})
			return a
		}
	}
}

// Apply lays the overrides over base, the last one strongest. Base may be nil.
//
// The position of a value from a flag is that flag's text, such as "--set replicas=3".
// That may hold a secret, so pass it through [WithoutValue] before printing it.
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
			base, err = a.path.set(base, a.value, &document.Origin{File: at.File})
			if err != nil {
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
