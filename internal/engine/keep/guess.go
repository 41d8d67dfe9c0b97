package keep

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// setting gives one value. A nil one is removed.
type setting struct {
	path  diff.Path
	value *document.Node
	score int
}

// How much each kind of evidence counts, beside one point for each word that a key shares with the finding.
const (
	sameValue = 6
	partOfIt  = 3
	sameKey   = 4
)

// guess returns the settings that might clear a finding, the likeliest first.
func guess(merged *document.Node, f Finding) []setting {
	g := guesser{Finding: f, words: strings.ToLower(f.Kind + " " + f.Name + " " + f.Path.Dotted())}
	g.walk(nil, merged)
	slices.SortStableFunc(g.found, func(a, b setting) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(len(a.path), len(b.path)))
	})
	return g.found
}

type guesser struct {
	Finding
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

func (g *guesser) walk(path diff.Path, n *document.Node) {
	switch {
	case len(path) == 0:
	case len(g.Path) == 0:
		if n.Is(document.Bool) { // A switch for the whole object.
			g.add(path, document.NewBool(!n.IsTrue()), 0)
		}
	case n.IsScalar() || n.Is(document.Null):
		g.scalar(path, n)
		g.container(path, n)
	default:
		g.container(path, n)
	}
	for _, f := range n.Entries() {
		g.walk(path.Then(diff.Field(f.Key)), f.Value)
	}
	for i, item := range n.Elements() {
		g.walk(path.Then(diff.Item(diff.Pair{Old: i, New: i})), item)
	}
}

// scalar tries a value that is the rendered text or a part of it, or an empty one for which the template has a default.
func (g *guesser) scalar(path diff.Path, n *document.Node) {
	rendered, running := g.texts()
	switch {
	case g.Running == nil:
		if g.Rendered.IsScalar() && n.Text == rendered {
			g.add(path, nil, sameValue)
		}
	case !g.Running.IsScalar():
	case n.Text == rendered && g.Rendered != nil:
		g.add(path, like(n, running, g.Running), sameValue)
	case n.Text != "":
		for _, text := range replacements(rendered, running, n.Text) {
			g.add(path, like(n, text, n), partOfIt)
		}
	case g.related(path):
		g.add(path, like(n, running, g.Running), 1)
		if start := strings.LastIndexAny(running[:agreement(g.Finding)], ":/@= ") + 1; start > 0 {
			g.add(path, document.NewString(running[start:]), 2)
		}
	}
}

// related reports whether a key of the path holds the name of the field.
func (g *guesser) related(path diff.Path) bool {
	field := strings.ToLower(strings.TrimSuffix(g.Path.Last().Key, "s"))
	return field != "" && strings.Contains(strings.ToLower(path.Dotted()), field)
}

// replacements returns what the running text has where the rendered one has part, for as far as the two agree before it.
func replacements(rendered, running, part string) (texts []string) {
	for at := 0; ; at++ {
		offset := strings.Index(rendered[min(at, len(rendered)):], part)
		if offset < 0 {
			return texts
		}
		at += offset
		rest, agrees := strings.CutPrefix(running, rendered[:at])
		after := rendered[at+len(part):]
		if text, fits := strings.CutSuffix(rest, after); agrees && fits {
			texts = append(texts, text)
		} else if agrees { // What follows differs too, so its first character has to do.
			if end := strings.IndexByte(rest, after[0]); end >= 0 && rest[:end] != part {
				texts = append(texts, rest[:end])
			}
		}
	}
}

// like gives text the kind of the value that it replaces, where it can have that.
func like(old *document.Node, text string, running *document.Node) *document.Node {
	kind := old.Kind
	if old.Text == "" {
		kind = running.Kind
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && kind == document.Number {
		return document.NewNumber(text)
	}
	if kind == document.Bool && (text == "true" || text == "false") {
		return document.NewBool(text == "true")
	}
	return document.NewString(text)
}

// container tries a map or a list that a template may copy whole to some place above the finding, as with toYaml.
func (g *guesser) container(path diff.Path, n *document.Node) {
	if n.IsScalar() && !n.Is(document.Null) || path.Last().IsItem {
		return
	}
	name := strings.ToLower(path.Last().Key)
	for depth, step := range g.Path {
		key := strings.ToLower(step.Key)
		score := 0
		if name == key {
			score = sameKey
		}
		// extraEnv feeds env, and podAnnotations annotations. A ConfigMap's data may come from any map.
		if step.IsItem || !strings.Contains(name, key) && (key != "data" || depth > 0) {
			continue
		}
		switch below := g.Path[depth+1:]; {
		case len(below) == 0 && !g.Running.IsScalar():
			g.add(path, g.Running, score)
		case len(below) == 1 && below[0].IsItem && g.Rendered == nil && !n.Is(document.Map):
			g.add(path, document.NewList(append(slices.Clone(n.Elements()), g.Running)...), score)
		case len(below) == 1 && below[0].IsItem && g.Running == nil && n.Is(document.List):
			left := slices.DeleteFunc(slices.Clone(n.Items), func(item *document.Node) bool { return document.Equal(item, g.Rendered) })
			g.add(path, document.NewList(left...), score)
		case len(below) > 0 && !n.Is(document.List) && !slices.ContainsFunc(below, func(s diff.Step) bool { return s.IsItem }):
			g.add(slices.Concat(path, below), g.Running, score)
		}
	}
}
