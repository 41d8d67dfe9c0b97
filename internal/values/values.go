// Package values merges a package's default values with those that its user gives.
//
// Each -f and --set is kept as it was given, as an [Override], and is applied to
// the package's defaults again at every render. So a new default takes effect
// with a new package, 1.10 keeps its last digit, and each merged value still
// knows the file and line, or the flag, that set it.
//
// hull's packages and Helm's charts read the same flags by different rules, so each kind
// of source has a [Grammar]. [Validate] checks the merged values against a JSON Schema.
package values

import "hull.dev/hull/internal/data/document"

// Parse reads a values file: a map in YAML 1.2. An empty file is an empty map,
// and of several documents the later wins.
func Parse(file string, data []byte) (*document.Node, error) {
	documents, err := document.ParseYAML(file, data, document.Options{Dialect: document.Core})
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return document.NewMap(), nil
	}
	if len(documents) > MaxDocuments {
		at := documents[MaxDocuments].Position()
		return nil, document.Errorf(at, "more than the limit of %d documents in a file of values", MaxDocuments)
	}
	if err := new(Tally).Add(document.NewList(documents...)); err != nil {
		return nil, err
	}
	var all *document.Node
	for _, d := range documents {
		if d.Kind != document.Map {
			return nil, document.Errorf(d.Position(), "values must be a map of keys, not a %s", d.Kind)
		}
		// A null stays for now, so that it can remove a default when the file is applied.
		all = merge(all, d, func(*document.Node) bool { return false })
	}
	return all, nil
}

// Merge lays strong over weak. Maps merge key by key, anything else is replaced
// whole, and a null in strong removes its key. Either may be nil.
func Merge(weak, strong *document.Node) *document.Node {
	return merge(weak, strong, func(*document.Node) bool { return true })
}

// MergeDefaults is like Merge, for the values.yaml of packages. There a null that
// has nothing to remove stays, since it declares a key that has no default.
func MergeDefaults(weak, strong *document.Node) *document.Node {
	return merge(weak, strong, func(old *document.Node) bool { return old != nil })
}

// merge lays strong over weak. For each null in strong, nullRemoves gets the value that it would replace.
func merge(weak, strong *document.Node, nullRemoves func(old *document.Node) bool) *document.Node {
	if strong == nil {
		return weak
	}
	if strong.Kind != document.Map {
		return strong
	}
	fields := append(make([]document.Field, 0, len(weak.Entries())+len(strong.Fields)), weak.Entries()...)
	for _, f := range strong.Fields {
		old := weak.Get(f.Key)
		if f.Value.Kind == document.Null && nullRemoves(old) {
			f.Value = nil
		} else {
			f.Value = merge(old, f.Value, nullRemoves)
		}
		fields = append(fields, f)
	}
	return strong.WithFields(fields)
}
