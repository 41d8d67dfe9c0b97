package values

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/document"
)

// The flags that an Override can come from, weakest first.
const (
	File      = "values"
	Set       = "set"
	SetString = "set-string"
	SetFile   = "set-file"
	SetJSON   = "set-json"
)

// Override is one -f or --set* as the user gave it. Release records store it.
type Override struct {
	Flag string `json:"flag"`
	// Arg is the file's name, or the flag's text.
	Arg string `json:"arg"`
	// Content is the text of the file, for File and SetFile.
	Content string `json:"content,omitempty"`
}

// Apply lays the overrides over base, the last one strongest. Base may be nil.
//
// A value from a flag stands at its assignment, such as "--set replicas=3".
// Since that may be secret, see WithoutValue before printing it.
func Apply(base *document.Node, overrides []Override) (*document.Node, error) {
	if base == nil {
		base = document.NewMap()
	}
	var tally Tally
	for _, o := range overrides {
		assignments, err := o.assignments()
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

// WithoutValue cuts "--set password=x" to "--set password". A place in a file stays as it is.
func WithoutValue(at document.Position) document.Position {
	if at.Line == 0 && strings.HasPrefix(at.File, "--"+Set) {
		at.File, _, _ = strings.Cut(at.File, "=")
	}
	return at
}

// Keys returns the dotted keys that the overrides set, sorted. A list in a
// file counts as one key, and an override that does not parse sets none.
func Keys(overrides []Override) []string {
	var keys []string
	for _, o := range overrides {
		assignments, _ := o.assignments()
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

// An assignment merges a value in at a path, which is empty for a whole file.
type assignment struct {
	path  path
	value *document.Node
}

func (o Override) assignments() ([]assignment, error) {
	if o.Flag == File {
		value, err := Parse(fileName(o.Arg), []byte(o.Content))
		if err != nil {
			return nil, err
		}
		return []assignment{{value: value}}, nil
	}
	texts := []string{o.Arg}
	if o.Flag == Set {
		texts = splitSet(o.Arg)
	}
	assignments := make([]assignment, len(texts))
	for i, text := range texts {
		var err error
		if assignments[i], err = o.assignment(text); err != nil {
			return nil, err
		}
	}
	return assignments, nil
}

func (o Override) assignment(text string) (a assignment, err error) {
	key, value, found := strings.Cut(text, "=")
	if !found {
		// The text may be the tail of a password with a space in it.
		return a, fmt.Errorf("--%s takes KEY=VALUE, and one has no =", o.Flag)
	}
	at := document.Position{File: "--" + o.Flag + " " + document.Printable(text)}
	if a.path, err = parsePath(key); err == nil {
		a.value, err = o.value(value)
	}
	if err != nil {
		return a, &document.Error{At: WithoutValue(at), Err: err}
	}
	place(a.value, &document.Origin{File: at.File})
	return a, nil
}

func (o Override) value(text string) (*document.Node, error) {
	switch o.Flag {
	case Set:
		return setValue(text), nil
	case SetString:
		return document.NewString(unescapeCommas(text)), nil
	case SetFile:
		return document.NewString(o.Content), nil
	case SetJSON:
		documents, err := document.ParseJSON("", []byte(text), document.Options{})
		if err != nil {
			return nil, err
		}
		if len(documents) != 1 {
			return nil, errors.New("takes exactly one JSON value")
		}
		return documents[0], nil
	}
	return nil, errors.New("unknown kind of override; a newer hull may have recorded it")
}

// place may only be called on a tree that nobody else has seen yet.
func place(n *document.Node, origin *document.Origin) {
	n.Line, n.Origin = 0, origin
	for _, item := range n.Items {
		place(item, origin)
	}
	for _, f := range n.Fields {
		place(f.Value, origin)
	}
}
