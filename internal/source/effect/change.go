package effect

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/source"
)

// output is all that a render gives: its objects and hooks, its notes, and the values of the releases that it requires.
type output []object.Object

func outputOf(r *source.Rendered) output {
	out := output(slices.Concat(r.Lists()...))
	out = append(out, object.Ref{Kind: "notes"}.Object().SetText(r.Notes, "text"))
	for _, required := range r.Requires {
		out = append(out, object.Ref{Kind: "requires", Name: required.Name}.Object().Set(required.Values, "values"))
	}
	return out
}

// fact is one line of one field of an object. Its path has no list indexes, so that it can be found again in another version.
type fact struct {
	kind, name, path, line string
	// item is the name of the innermost list item around it, such as a container or a variable.
	item string
	// section is the last heading before the line, in a text of many.
	section string
	// isWholeField is false for an item of a list of texts, and for one of several lines.
	isWholeField bool
}

// change counts the facts that an output has gained, and below zero those that it has lost.
type change map[fact]int

func between(before, after output) change {
	lost, gained := before.without(after), after.without(before)
	c := change{}
	for _, o := range lost {
		c.add(fact{kind: o.Kind(), name: o.Name()}, o.Node, -1)
	}
	for _, o := range gained {
		c.add(fact{kind: o.Kind(), name: o.Name()}, o.Node, 1)
	}
	maps.DeleteFunc(c, func(_ fact, count int) bool { return count == 0 })
	if len(c) == 0 && len(lost)+len(gained) > 0 { // The same lines are in another order, or of another type.
		c[fact{path: "order"}] = 1
	}
	return c
}

// without returns the objects that the other output does not have just so.
func (out output) without(other output) output {
	byID := map[object.ID][]object.Object{}
	for _, o := range other {
		byID[o.ID()] = append(byID[o.ID()], o)
	}
	return slices.DeleteFunc(slices.Clone(out), func(o object.Object) bool {
		return slices.ContainsFunc(byID[o.ID()], func(same object.Object) bool { return document.Equal(o.Node, same.Node) })
	})
}

// add counts the facts of n, which is at the place that at describes.
func (c change) add(at fact, n *document.Node, count int) {
	for _, item := range n.Items {
		inner := at
		inner.item, inner.isWholeField = cmp.Or(item.GetText("name"), at.item), false
		c.add(inner, item, count)
	}
	for _, f := range n.Fields {
		inner := at
		inner.path, inner.isWholeField = at.path+"."+f.Key, true
		c.add(inner, f.Value, count)
	}
	if len(n.Items)+len(n.Fields) > 0 {
		return
	}
	text := n.Text
	if at.kind == object.Secret.Kind && strings.HasPrefix(at.path, ".data.") {
		text = decoded(text)
	}
	if !strings.Contains(text, "\n") {
		at.line = text
		c[at] += count
		return
	}
	at.isWholeField = false
	for at.line = range strings.SplitSeq(text, "\n") {
		c[at] += count
		if heading().MatchString(at.line) {
			at.section = at.line
		}
	}
}

// heading matches the line that starts a section of a configuration file: a top-level key of YAML, or one in brackets.
var heading = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\w.-]+:|\[.*\])\s*$`) })

func decoded(text string) string {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return text
	}
	return string(data)
}

// mapped returns the change with each fact rewritten. Facts that then cancel out are gone.
func (c change) mapped(rewrite func(fact) fact) change {
	result := change{}
	for f, count := range c {
		result[rewrite(f)] += count
	}
	maps.DeleteFunc(result, func(_ fact, count int) bool { return count == 0 })
	return result
}

var (
	// digest also matches one that is cut short, as in the name of a Job. wholeDigest matches no number.
	digest      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9a-f]{5,}`) })
	wholeDigest = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9a-f]{32,}`) })
)

func (f fact) blanked(pattern *regexp.Regexp) fact {
	f.name = pattern.ReplaceAllString(f.name, "#")
	f.item = pattern.ReplaceAllString(f.item, "#")
	f.line = pattern.ReplaceAllString(f.line, "#")
	return f
}

func (c change) withoutWholeDigests() change {
	return c.mapped(func(f fact) fact { return f.blanked(wholeDigest()) })
}

// onlyDigests reports whether something has changed, and all of it could be a checksum.
func (c change) onlyDigests() bool {
	return len(c) > 0 && len(c.mapped(func(f fact) fact { return f.blanked(digest()) })) == 0
}

// coversDigestsOf reports whether this change alters each digest that the other does.
func (c change) coversDigestsOf(other change) bool {
	for f, count := range other {
		lostOnlyThere := count < 0 && c[f] >= 0
		if lostOnlyThere {
			return false
		}
	}
	return true
}

// shows reports whether a text has come into the output.
func (c change) shows(text string) bool {
	times := 0
	for f, count := range c {
		times += count * (strings.Count(f.line, text) + strings.Count(f.path, text))
	}
	return times > 0
}

func (c change) reversed() change {
	result := change{}
	for f, count := range c {
		result[f] = -count
	}
	return result
}
