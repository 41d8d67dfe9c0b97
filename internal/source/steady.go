package source

import (
	"context"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/release"
)

// RenderLike renders for a comparison with a recorded revision: what would
// differ on every render is as the record has it.
//
// A hull package replays its random values. A chart cannot, so it is rendered
// twice more, and what those two disagree on is taken from the record. They get
// no lookup, which would hide a password that the first install drew.
func RenderLike(ctx context.Context, src Source, in Input, recorded *release.Content) (*Rendered, error) {
	rendered, err := src.Render(ctx, in)
	if err != nil || !src.Package().Chart || len(recorded.Objects) == 0 || rendered.Notes == recorded.Notes && among(allObjects(&rendered.Content), allObjects(recorded)) {
		return rendered, err
	}

	blind := in
	blind.Lookup, blind.IsUpgrade = nil, false // Some charts refuse to upgrade if they find no password.
	samples, err := sample(ctx, src, blind)
	if err != nil {
		if samples, err = sample(ctx, src, in); err != nil {
			return nil, err
		}
	}
	a, b := &samples[0].Content, &samples[1].Content
	steadyObjects(rendered.Objects, a.Objects, b.Objects, recorded.Objects)
	hooks := rendered.HookObjects()
	steadyObjects(hooks, a.HookObjects(), b.HookObjects(), recorded.HookObjects())
	for _, hook := range slices.Concat(rendered.Hooks, rendered.Tests) {
		hooks = hooks[copy(hook.Objects, hooks):]
	}
	// Notes tell of the cluster as it was, and nothing is deployed from them.
	rendered.Notes = recorded.Notes
	return rendered, nil
}

func sample(ctx context.Context, src Source, in Input) (samples [2]*Rendered, err error) {
	err = parallel.Each([]int{-1, 1}, func(i, skew int) (err error) {
		skewed := in
		skewed.skew = skew
		samples[i], err = src.Render(ctx, skewed)
		return err
	})
	return samples, err
}

func allObjects(c *release.Content) []object.Object { return slices.Concat(c.Objects, c.HookObjects()) }

// among reports whether each object is on record as it is, but for the namespace that it was given since.
func among(objects, recorded []object.Object) bool {
	before := byName(recorded)
	return !slices.ContainsFunc(objects, func(o object.Object) bool {
		return !document.Equal(o.Set(nil, "metadata", "namespace").Node, counterpart(before, o).Set(nil, "metadata", "namespace").Node)
	})
}

// byName finds an object by its identity, with or without the namespace.
func byName(objects []object.Object) map[object.ID]object.Object {
	index := object.Index(objects)
	for _, o := range objects {
		if bare := withoutNamespace(o); !index[bare].Exists() {
			index[bare] = o
		}
	}
	return index
}

func withoutNamespace(o object.Object) object.ID {
	return object.ID{GroupKind: o.ID().GroupKind, Name: o.Name()}
}

func counterpart(index map[object.ID]object.Object, o object.Object) object.Object {
	if exact := index[o.ID()]; exact.Exists() {
		return exact
	}
	return index[withoutNamespace(o)]
}

func steadyObjects(objects, a, b, recorded []object.Object) {
	inA, inB, inRecord, inRender := byName(a), byName(b), byName(recorded), byName(objects)
	unclaimed := slices.DeleteFunc(slices.Clone(recorded), func(o object.Object) bool { return counterpart(inRender, o).Exists() })
	for i, o := range objects {
		v := versions{o.Node, counterpart(inA, o).Node, counterpart(inB, o).Node, counterpart(inRecord, o).Node}
		// An object with a random name is known by its place.
		if v.recorded == nil && len(a) == len(objects) && len(b) == len(objects) && a[i].Name() != b[i].Name() {
			j := slices.IndexFunc(unclaimed, func(old object.Object) bool {
				return old.Kind() == o.Kind() && sameButForChance(o.Name(), a[i].Name(), b[i].Name(), old.Name())
			})
			if j >= 0 {
				v.a, v.b, v.recorded = a[i].Node, b[i].Node, unclaimed[j].Node
				unclaimed = slices.Delete(unclaimed, j, j+1)
			}
		}
		objects[i].Node = v.steady()
	}
}

// versions is one place in a render, in the two samples, and in the record.
type versions struct {
	now, a, b, recorded *document.Node
}

func (v versions) steady() *document.Node {
	switch {
	case v.recorded == nil || document.Equal(v.now, v.recorded):
		return v.now
	case v.now.Kind == document.Map:
		fields := slices.Clone(v.now.Fields)
		for i, f := range fields {
			fields[i].Value = versions{f.Value, v.a.Get(f.Key), v.b.Get(f.Key), v.recorded.Get(f.Key)}.steady()
		}
		// Helm 3 renders a null among a chart's default values, and Helm 4 leaves it out.
		for _, f := range v.recorded.Fields {
			if f.Value.Is(document.Null) && v.now.Get(f.Key) == nil {
				fields = append(fields, f)
			}
		}
		return v.now.WithFields(fields)
	case v.now.Kind == document.List:
		items := slices.Clone(v.now.Items)
		for i, item := range items {
			items[i] = versions{item, v.item(v.a, i), v.item(v.b, i), v.item(v.recorded, i)}.steady()
		}
		return v.now.WithItems(items)
	case sameButForEnding(v.now.Text, v.recorded.Text),
		v.recorded.IsScalar() && !document.Equal(v.a, v.b) && sameButForChance(plain(v.now), plain(v.a), plain(v.b), plain(v.recorded)):
		return v.recorded
	}
	return v.now
}

// sameButForEnding covers a block scalar that ends a template. Helm 3.19, 4.2 and 4.3 each trim that in their own way.
func sameButForEnding(a, b string) bool {
	return strings.HasSuffix(a, "\n") && strings.HasSuffix(b, "\n") && strings.TrimRight(a, " \t\n") == strings.TrimRight(b, " \t\n")
}

// item finds the counterpart of the render's item by its name or, in a list of the same length, its place.
func (v versions) item(list *document.Node, i int) *document.Node {
	name := v.now.Items[i].GetText("name")
	if j := slices.IndexFunc(list.Elements(), func(item *document.Node) bool { return item.GetText("name") == name }); name != "" && j >= 0 {
		return list.Items[j]
	}
	if len(list.Elements()) == len(v.now.Items) {
		return list.Items[i]
	}
	return nil
}

var (
	pemBlock = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)-----BEGIN .*?-----END `) })
	word     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN]+`) })
	token    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN]+|.`) })
)

// plain returns a scalar's text, decoded if it is text in base64.
func plain(n *document.Node) string {
	decoded, err := base64.StdEncoding.DecodeString(n.GetText())
	if text := string(decoded); err == nil && len(text) > 8 && !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' }) {
		return text
	}
	return n.GetText()
}

// sameButForChance keeps a real change from hiding in a text that also has a
// random part: what all three renders agree on must be in the record too.
func sameButForChance(now, a, b, recorded string) bool {
	linesOf := func(text string) []string { return strings.Split(pemBlock().ReplaceAllString(text, ""), "\n") }
	lines, inA, inB, inRecord := linesOf(now), linesOf(a), linesOf(b), linesOf(recorded)
	if len(lines) != len(inRecord) {
		return false
	}
	if len(lines) == len(inA) && len(lines) == len(inB) {
		for i, line := range lines {
			if !sameEnds(line, inA[i], inB[i], inRecord[i]) {
				return false
			}
		}
	}
	wordsOf := func(lines []string) map[string]bool {
		words := map[string]bool{}
		for _, w := range word().FindAllString(strings.Join(lines, "\n"), -1) {
			words[w] = true
		}
		return words
	}
	wordsA, wordsB, recordedWords := wordsOf(inA), wordsOf(inB), wordsOf(inRecord)
	for w := range wordsOf(lines) {
		// Single characters come up by chance in random text with symbols.
		if wordsA[w] && wordsB[w] && !recordedWords[w] && (len(w) > 1 || len(lines) > 1) {
			return false
		}
	}
	return true
}

// sameEnds reports whether a recorded line has what stands before and after the random part of three renders.
func sameEnds(now, a, b, recorded string) bool {
	if now == a && now == b {
		return now == recorded
	}
	lines := [4][]string{}
	for i, line := range []string{now, a, b, recorded} {
		lines[i] = token().FindAllString(line, -1)
	}
	for range 2 { // From the start, and then from the end.
		n := 0
		for n < min(len(lines[0]), len(lines[1]), len(lines[2])) && lines[0][n] == lines[1][n] && lines[0][n] == lines[2][n] {
			n++
		}
		// A lone symbol may be shared by chance.
		if n > 1 && !slices.Equal(lines[0][:n], lines[3][:min(n, len(lines[3]))]) {
			return false
		}
		for _, tokens := range lines {
			slices.Reverse(tokens)
		}
	}
	return true
}
