package mask

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Derived is a line of a field that a template made from a secret. Release records store it.
type Derived struct {
	// Under is the field's key, or the name of its env variable. Unlike a path, it stays the same when a list is reordered.
	// It is empty if the line is itself a key.
	Under string `json:"under"`
	Line  string `json:"line"`
	// Words are the parts of the line that came from the secret. They are also masked where they appear alone.
	Words []string `json:"words,omitzero"`
}

// line identifies a Derived, for use as a map's key.
type line struct{ under, text string }

// eachLine visits each line of each string and number, outside a Secret's data.
func eachLine(n *document.Node, visit func(line)) {
	site{}.eachScalar(n, func(s site, scalar *document.Node) {
		if s.zone == hidden || !canBeSecret(scalar) {
			return
		}
		for l := range strings.SplitSeq(scalar.Text, "\n") {
			if text := strings.TrimSpace(l); text != "" {
				visit(line{s.name, text})
			}
		}
	})
}

// DerivedIn returns the lines of a document that are not there when it is rendered with stand-ins for its secrets.
// It leaves out a Secret's data, which are masked anyway.
func DerivedIn(actual, withStandIns *document.Node) (derived []Derived) {
	seen, names, words := map[line]bool{}, map[string]bool{}, map[string]bool{}
	eachLine(withStandIns, func(l line) {
		seen[l] = true
		names[l.under] = true
		for _, word := range tokensOf(l.text) {
			words[word] = true
		}
	})
	eachLine(actual, func(l line) {
		if seen[l] {
			return
		}
		seen[l] = true
		d := Derived{Under: l.under, Line: l.text}
		// A field that only the real render has is probably the template's own text behind a condition, so its words are not secret.
		if names[l.under] {
			d.Words = slices.DeleteFunc(tokensOf(l.text), func(word string) bool { return words[word] })
		}
		derived = append(derived, d)
	})
	return append(derived, derivedKeys(actual, withStandIns)...)
}

// derivedKeys returns the map keys that were made from a secret: those that the render with stand-ins replaces with others.
// A key that merely disappears is the template's own text behind a condition.
func derivedKeys(actual, withStandIns *document.Node) (derived []Derived) {
	for _, c := range diff.Compare(actual, withStandIns, diff.Options{}) {
		isKey := len(c.Path) > 0 && !c.Path.Last().IsItem
		if c.Type != diff.Removed || !isKey {
			continue
		}
		key, parent := c.Path.Last().Key, c.Path[:len(c.Path)-1]
		holder := parent.InOld(actual)
		isNew := func(f document.Field) bool { return holder.Get(f.Key) == nil }
		if slices.ContainsFunc(parent.InNew(withStandIns).Entries(), isNew) {
			derived = append(derived, Derived{Line: key, Words: []string{key}})
		}
	}
	return derived
}

// FoundIn returns the known texts that some documents hold, as they are spelt there.
func (m *Masker) FoundIn(documents ...*document.Node) (found []string) {
	k, done := m.read()
	defer done()
	for _, text := range Texts(document.NewList(documents...)) {
		if k.texts[lower(text)] > 0 {
			found = append(found, text)
		}
		for _, s := range k.search(text, everywhere) {
			found = append(found, text[s.start:s.end])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

// LinesWith returns the lines of some documents that hold one of the secrets, however ordinary it is.
func LinesWith(secrets []string, documents ...*document.Node) (derived []Derived) {
	var k knowledge
	k.init()
	for _, secret := range secrets {
		k.add(strings.TrimSpace(secret), everywhere)
	}
	eachLine(document.NewList(documents...), func(l line) {
		if k.texts[lower(l.text)] > 0 || len(k.search(l.text, everywhere)) > 0 {
			derived = append(derived, Derived{Under: l.under, Line: l.text})
		}
	})
	return derived
}

// StillIn returns those of the derived lines that some documents have.
func StillIn(derived []Derived, documents ...*document.Node) []Derived {
	if len(derived) == 0 {
		return nil
	}
	lines := map[line]bool{}
	all := document.NewList(documents...)
	eachLine(all, func(l line) { lines[l] = true })
	for n := range all.All() {
		for _, f := range n.Entries() {
			lines[line{text: f.Key}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(derived), func(d Derived) bool { return !lines[line{d.Under, d.Line}] })
}

// Distinct sorts derived lines in place, and drops the repeats.
func Distinct(derived []Derived) []Derived {
	order := func(a, b Derived) int { return cmp.Or(cmp.Compare(a.Under, b.Under), cmp.Compare(a.Line, b.Line)) }
	slices.SortStableFunc(derived, order)
	return slices.CompactFunc(derived, func(a, b Derived) bool { return order(a, b) == 0 })
}

// LearnDerived learns lines that a template made from secrets.
func (m *Masker) LearnDerived(derived []Derived) {
	m.learn(func(k *knowledge) {
		for _, d := range derived {
			k.derived[line{d.Under, d.Line}] = d.shownPrefix()
			if len(d.Words) > 1 { // The server quotes a value that it refuses, and each word alone may be an ordinary one.
				k.add(d.Line, inQuotes)
			}
			for _, word := range d.Words {
				if IsOrdinary(word) {
					k.add(word, inQuotes)
				} else {
					k.add(word, everywhere)
				}
			}
		}
	})
}

// shownPrefix returns the start of a line such as "checksum: ", if no part of that came from the secret.
func (d Derived) shownPrefix() string {
	prefix := settingKey().FindString(d.Line)
	isDerived := func(word string) bool { return slices.Contains(d.Words, word) }
	if len(d.Words) == 0 || slices.ContainsFunc(tokensOf(prefix), isDerived) {
		return ""
	}
	return prefix
}

var settingKey = pattern(`^(?:- )?[\w.-]+(?:: | ?= ?)`)

// derivedLine reports whether a line at a site was made from a secret, and returns the start of it that may be shown.
func (k *knowledge) derivedLine(s site, text string) (prefix string, derived bool) {
	// kustomize derives an object's name from a Secret's hash. Reports print that name anyway, so references to it are not masked.
	if len(k.derived) == 0 || k.refersToObject(s, text) {
		return "", false
	}
	prefix, derived = k.derived[line{s.name, strings.TrimSpace(text)}]
	// kubectl's last-applied annotation copies the whole object, so it may hold any derived line.
	return prefix, derived || s.name == object.LastApplied
}

// refersToObject reports whether a field such as secretName holds a name that every report prints.
func (k *knowledge) refersToObject(s site, text string) bool {
	return identifies(s.name) && k.isName(text)
}
