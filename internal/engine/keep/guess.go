package keep

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// setting is a guess: give the value at path this content. A nil value removes it.
type setting struct {
	path  diff.Path
	value *document.Node
	// score ranks the guesses. Each costs a render, so the likeliest go first.
	score int
}

// How much each kind of evidence counts. A guess also gets a point for each of its keys that occurs in the finding.
const (
	// sameValue is a value that is just what was rendered.
	sameValue = 6
	// sameKey is a map or a list that has the name of one in the object.
	sameKey = 4
	// partOfText is a value that occurs in the rendered text, as a tag does in an image.
	partOfText = 3
	// emptyForEnd and emptyForWhole are an empty value with a related name, given the end of the running text or all of it.
	emptyForEnd   = 2
	emptyForWhole = 1
)

// guess returns the settings that might clear a finding, the likeliest first. merged are the values that the templates see.
func guess(merged *document.Node, f Finding) []setting {
	g := guesser{Finding: f, words: strings.ToLower(f.Kind + " " + f.Name + " " + f.Path.Dotted())}
	g.walk(nil, merged)
	slices.SortStableFunc(g.found, func(a, b setting) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(len(a.path), len(b.path)))
	})
	return g.found
}

// WithBlanks returns the merged values with each key that the defaults leave blank, as in "tag:". Helm's merge drops those.
func WithBlanks(merged, defaults *document.Node) *document.Node {
	for _, f := range defaults.Entries() {
		switch value := merged.Get(f.Key); {
		case value == nil && f.Value.Is(document.Null):
			merged = merged.With(f.Key, f.Value)
		case value.Is(document.Map):
			merged = merged.With(f.Key, WithBlanks(value, f.Value))
		}
	}
	return merged
}

type guesser struct {
	Finding
	// words are the finding's kind, name and path, in lower case.
	words string
	found []setting
}

func (g *guesser) add(path diff.Path, value *document.Node, score int) {
	for _, step := range path {
		if key := strings.ToLower(step.Key); key != "" && strings.Contains(g.words, key) {
			score++
		}
	}
	g.found = append(g.found, setting{path, value, score})
}

// walk tries the value n, which is at path in the values, and all that is inside it.
func (g *guesser) walk(path diff.Path, n *document.Node) {
	switch {
	case len(path) == 0:
	case len(g.Path) == 0:
		// A whole object is missing or extra, and any boolean may be the switch for it.
		if n.Is(document.Bool) {
			g.add(path, document.NewBool(!n.IsTrue()), 0)
		}
	case n.Is(document.Null): // It may stand for a value of any kind.
		g.tryScalar(path, n)
		g.tryCollection(path, n)
	case n.IsScalar():
		g.tryScalar(path, n)
	default:
		g.tryCollection(path, n)
	}
	for _, f := range n.Entries() {
		g.walk(path.Then(diff.Field(f.Key)), f.Value)
	}
	for i, item := range n.Elements() {
		g.walk(path.Then(diff.Item(diff.Pair{Old: i, New: i})), item)
	}
}

// tryScalar tries a value that is the rendered text or a part of it, or an empty one for which the template has a default.
func (g *guesser) tryScalar(path diff.Path, n *document.Node) {
	rendered, running := g.texts()
	switch {
	case g.Running == nil: // The field was removed, so try removing the value.
		if g.Rendered.IsScalar() && n.Text == rendered {
			g.add(path, nil, sameValue)
		}
	case !g.Running.IsScalar():
	case n.Text == rendered && g.Rendered != nil:
		g.add(path, withKindOf(n, running, g.Running), sameValue)
	case n.Text != "":
		for _, text := range replacements(rendered, running, n.Text) {
			g.add(path, withKindOf(n, text, n), partOfText)
		}
	case g.isNamedAfterField(path):
		g.add(path, withKindOf(n, running, g.Running), emptyForWhole)
		// The value may be only the last part, as with a tag that defaults to the chart's appVersion.
		if start := strings.LastIndexAny(running[:g.commonPrefix()], ":/@= ") + 1; start > 0 {
			g.add(path, document.NewString(running[start:]), emptyForEnd)
		}
	}
}

// isNamedAfterField reports whether a key of the path holds the name of the finding's field.
func (g *guesser) isNamedAfterField(path diff.Path) bool {
	field := strings.ToLower(strings.TrimSuffix(g.Path.Last().Key, "s"))
	return field != "" && strings.Contains(strings.ToLower(path.Dotted()), field)
}

// replacements returns what the running text has in each place where the rendered one has part.
// For "nginx:1.27", "nginx:1.28" and "1.27", that is "1.28". The two must agree up to that place.
func replacements(rendered, running, part string) (texts []string) {
	for at := range len(rendered) {
		after, found := strings.CutPrefix(rendered[at:], part)
		if !found {
			continue
		}
		rest, agrees := strings.CutPrefix(running, rendered[:at])
		if !agrees {
			// The part has gone with the character before it, as an image's digest does with its @.
			if running == rendered[:at-1]+after {
				texts = append(texts, "")
			}
			continue
		}
		if text, fits := strings.CutSuffix(rest, after); fits {
			texts = append(texts, text)
			continue
		}
		// What follows differs too, so take the text up to the character that follows part, such as the colon after an image's name.
		if text, _, _ := strings.Cut(rest, after[:1]); text != part {
			texts = append(texts, text)
		}
	}
	return texts
}

// withKindOf returns text as a number or a boolean if the old value is one, and otherwise as a string.
// If the old value is empty, fallback's kind counts.
func withKindOf(old *document.Node, text string, fallback *document.Node) *document.Node {
	kind := old.Kind
	if old.Text == "" {
		kind = fallback.Kind
	}
	switch kind {
	case document.Number:
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			return document.NewNumber(text)
		}
	case document.Bool:
		if text == "true" || text == "false" {
			return document.NewBool(text == "true")
		}
	}
	return document.NewString(text)
}

// tryCollection tries a map or a list that a template may copy whole, as with toYaml, to some place on the finding's path.
func (g *guesser) tryCollection(path diff.Path, n *document.Node) {
	if path.Last().IsItem {
		return
	}
	name := strings.ToLower(path.Last().Key)
	for depth, step := range g.Path {
		key := strings.ToLower(step.Key)
		// extraEnv may feed env, and podAnnotations annotations. A ConfigMap's data may come from a map of any name.
		isData := depth == 0 && key == "data"
		mayFeed := isData || strings.Contains(name, key)
		if step.IsItem || !mayFeed {
			continue
		}
		score := 0
		if name == key {
			score = sameKey
		}
		g.tryBelow(path, n, g.Path[depth+1:], score)
	}
}

// tryBelow assumes that the collection n is copied into the object, and that the finding lies at the path below inside it.
func (g *guesser) tryBelow(path diff.Path, n *document.Node, below diff.Path, score int) {
	switch {
	case len(below) == 0: // The finding is the collection itself.
		if !g.Running.IsScalar() {
			g.add(path, g.Running, score)
		}
	case len(below) == 1 && below[0].IsItem: // It is an item that was added or removed.
		if g.Rendered == nil && !n.Is(document.Map) {
			g.add(path, document.NewList(append(slices.Clone(n.Elements()), g.Running)...), score)
		} else if g.Running == nil && n.Is(document.List) {
			others := slices.DeleteFunc(slices.Clone(n.Items), func(item *document.Node) bool { return document.Equal(item, g.Rendered) })
			g.add(path, document.NewList(others...), score)
		}
	case !n.Is(document.List) && !slices.ContainsFunc(below, func(s diff.Step) bool { return s.IsItem }): // It is a key of nested maps.
		g.add(slices.Concat(path, below), g.Running, score)
	}
}
