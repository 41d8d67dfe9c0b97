package effect

import (
	"strings"
	"unicode"

	"hull.dev/hull/internal/data/object"
)

// This file tells whether a change in the new version is the one that a value made in the old.

// comparable leaves out of a change what differs between two versions anyway: checksums, the names
// of objects that only one has, and the rest of a field that holds the value, such as the registry before a tag.
func (c *check) comparable(v *value, changed change, acrossRenames bool) change {
	return changed.withoutWholeDigests().mapped(func(f fact) fact {
		if acrossRenames && !c.inBoth[kindAndName{f.kind, f.name}] {
			f.name = ""
		}
		couldHoldIt := isText(v.Value) && f.isWholeField
		if couldHoldIt && holds(f.line, v.Value.Text) {
			f.line = v.Value.Text
		}
		return f
	})
}

// holds reports whether a line has a text as a whole word, so that 1 is not found in 10.
func holds(line, text string) bool {
	isBetweenWords := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) }
	words := func(s string) string { return " " + strings.Join(strings.FieldsFunc(s, isBetweenWords), " ") + " " }
	return strings.Contains(words(line), words(text))
}

// includes reports whether the change has at least half of another, and of what that one has gained, something.
func (c change) includes(other change) bool {
	shared, gains, sharedGains := 0, 0, 0
	for f, count := range other {
		isShared := c[f]*count > 0
		if isShared {
			shared++
		}
		if count > 0 {
			gains++
		}
		if isShared && count > 0 {
			sharedGains++
		}
	}
	hasItsGains := gains == 0 || sharedGains > 0
	return hasItsGains && 2*shared >= max(len(other), 1)
}

type kindAndName struct{ kind, name string }

// namesInBoth returns the kinds and names that two outputs share.
func namesInBoth(a, b output) map[kindAndName]bool {
	bare := func(o object.Object) kindAndName { return kindAndName{o.Kind(), o.Name()} }
	inA, inBoth := map[kindAndName]bool{}, map[kindAndName]bool{}
	for _, o := range a {
		inA[bare(o)] = true
	}
	for _, o := range b {
		inBoth[bare(o)] = inA[bare(o)]
	}
	return inBoth
}
