package document

import (
	"fmt"
	"slices"
)

// Dialect decides what an unquoted YAML scalar means.
type Dialect uint8

const (
	// Core is YAML 1.2: yes, on, dates and integers with a leading zero are strings.
	Core Dialect = iota
	// Kubectl is the YAML 1.1 of Kubernetes' tools: yes is true and 0644 is 420.
	Kubectl
	// ByDocument is Kubectl inside a Kubernetes object, and Core elsewhere.
	ByDocument
	// Applied is Kubectl plus the other quirks of sigs.k8s.io/yaml, for text that Helm sends to a cluster:
	// the key y becomes "true", << overrides the keys before it, and a custom tag is dropped.
	Applied
	// Manifest is Applied for a file that people write, where an indent of no-break spaces is an error.
	Manifest
)

// isApplied reports whether the dialect has all the quirks of sigs.k8s.io/yaml.
func (d Dialect) isApplied() bool { return d == Applied || d == Manifest }

// Options adjust the reading of a file.
type Options struct {
	Dialect Dialect
	// Duplicate is called for each key that a map repeats, and the last value
	// wins. If it is nil, a repeated key is an error.
	Duplicate func(warning error)
	// Tagged, if set, is called for each YAML tag that says more than a value's kind, such as !Ref or !!binary.
	Tagged func(tag string)
	// Aliased, if set, is called with the number of values that the aliases of a YAML file expand to.
	Aliased func(values int)
	// Shared, if set, lets the documents of a large YAML file be parsed in parallel, and shared with another file.
	Shared *Shared
	// Bulk raises the limit from MaxValues to MaxBulkValues. It is for large data that the user chose to read.
	Bulk bool
}

// sortFields sorts the fields of a map in place, and reports repeated keys as Duplicate says.
func (o Options) sortFields(fields []Field) ([]Field, error) {
	slices.SortStableFunc(fields, byKey)
	repeats := false
	for i := 1; i < len(fields); i++ {
		if fields[i].Key != fields[i-1].Key {
			continue
		}
		err := &Error{fields[i].Value.Position(), repeatedKey{fields[i].Key, fields[i-1].Value.Line}}
		if o.Duplicate == nil {
			return nil, err
		}
		o.Duplicate(err)
		repeats = true
	}
	if repeats {
		return NewMap(fields...).Fields, nil
	}
	return fields, nil
}

// repeatedKey is the error for a key that the map already has at an earlier line.
type repeatedKey struct {
	key  string
	line int32
}

func (r repeatedKey) Error() string {
	return fmt.Sprintf("the key %q is repeated from line %d", r.key, r.line)
}
