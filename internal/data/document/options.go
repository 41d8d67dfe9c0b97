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
	// Applied is Kubectl with its surprises, for text that Helm sends to a cluster:
	// the key y is "true", << overrides the keys before it, and a custom tag is dropped.
	Applied
	// Manifest is Applied for a file that people write, where an indent of no-break spaces is an error.
	Manifest
)

// isApplied reports whether the dialect has all of kubectl's surprises.
func (d Dialect) isApplied() bool { return d == Applied || d == Manifest }

// Options adjust the reading of a file.
type Options struct {
	Dialect Dialect
	// Duplicate is told of each key that a map repeats, and the last value is
	// kept. If it is nil, a repeated key is an error.
	Duplicate func(warning error)
	// Tagged, if set, is told of each tag of YAML that says more than a value's kind.
	Tagged func(tag string)
	// Aliased, if set, is told how many values the aliases of a file of YAML stand for.
	Aliased func(values int)
	// Shared, if set, has a large file of YAML parsed in pieces.
	Shared *Shared
	// Bulk puts MaxBulkValues in place of MaxValues, for data that is large by nature and that the user chose to read.
	Bulk bool
}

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

// repeatedKey is a key that its map already has, at line.
type repeatedKey struct {
	key  string
	line int32
}

func (r repeatedKey) Error() string {
	return fmt.Sprintf("the key %q is repeated from line %d", r.key, r.line)
}
