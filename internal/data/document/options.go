package document

import "slices"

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
)

// Options adjust the reading of a file.
type Options struct {
	Dialect Dialect
	// Duplicate is told of each key that a map repeats, and the last value is
	// kept. If it is nil, a repeated key is an error.
	Duplicate func(warning error)
	// Tagged, if set, is told of each tag of YAML that says more than a value's kind.
	Tagged func(tag string)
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
		err := Errorf(fields[i].Value.Position(), "the key %q is repeated from line %d", fields[i].Key, fields[i-1].Value.Line)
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
