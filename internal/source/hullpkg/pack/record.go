package pack

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"hull.dev/hull/internal/data/document"
)

// A reader takes hull.yaml apart. It remembers the first error, so that its callers need not check each field.
type reader struct {
	err     error
	records []*record
}

// A record is a map with fixed fields. It remembers which were asked for: the rest are unknown.
type record struct {
	*reader
	what  string
	node  *document.Node
	known []string
}

func (r *reader) failAt(n *document.Node, format string, args ...any) {
	if r.err == nil {
		r.err = document.Errorf(n.Position(), format, args...)
	}
}

func (r *reader) record(what string, n *document.Node) *record {
	if n.Kind != document.Map && n.Kind != document.Null {
		r.failAt(n, "%s must be a map, not a %s", what, n.Kind)
	}
	rec := &record{reader: r, what: what, node: n}
	r.records = append(r.records, rec)
	return rec
}

func (r *reader) scalar(what string, n *document.Node) string {
	if !n.IsScalar() {
		r.failAt(n, "%s must be text, not a %s", what, n.Kind)
	}
	return n.Text
}

// unknown refuses the first field that nobody has asked for.
func (r *reader) unknown() error {
	for _, rec := range r.records {
		for _, f := range rec.node.Fields {
			if slices.Contains(rec.known, f.Key) {
				continue
			}
			const longest = 64 // Computing the distance takes time in proportion to the product of the two lengths.
			key := strings.ToLower(f.Key[:min(len(f.Key), longest)])
			distance := func(known string) int { return levenshtein.ComputeDistance(key, strings.ToLower(known)) }
			nearest := slices.MinFunc(rec.known, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
			advice := "the nearest known one is " + nearest
			if 2*distance(nearest) >= len(key) {
				advice = "the known ones are " + strings.Join(slices.Compact(slices.Sorted(slices.Values(rec.known))), ", ")
			}
			return document.Errorf(f.Value.Position(), "unknown field %q in %s; %s", f.Key, rec.what, advice)
		}
	}
	return nil
}

// get returns a field, and notes that its key is a known one. A null counts as absent.
func (r *record) get(key string) *document.Node {
	r.known = append(r.known, key)
	if n := r.node.Get(key); !n.Is(document.Null) {
		return n
	}
	return nil
}

func (r *record) fail(key, format string, args ...any) {
	at := r.node.Get(key)
	if at == nil {
		at = r.node
	}
	r.failAt(at, format, args...)
}

func (r *record) of(key string, kind document.Kind) *document.Node {
	n := r.get(key)
	if n != nil && n.Kind != kind {
		r.fail(key, "%s must be a %s, not a %s", key, kind, n.Kind)
	}
	return n
}

func (r *record) text(key string) string {
	if n := r.get(key); n != nil {
		return r.scalar(key, n)
	}
	return ""
}

func (r *record) required(key string) string {
	text := r.text(key)
	if text == "" {
		r.fail(key, "%s is required in %s", key, r.what)
	}
	return text
}

func (r *record) texts(key string) []string {
	var texts []string
	for _, item := range r.of(key, document.List).Elements() {
		texts = append(texts, r.scalar("an item of "+key, item))
	}
	return texts
}
