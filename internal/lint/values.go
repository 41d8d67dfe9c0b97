package lint

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/hullpkg/pack"
	"hull.dev/hull/internal/source/hullpkg/render"
	"hull.dev/hull/internal/values"
)

// checkValues reports undefined and unused values. A value is defined if any profile or environment has it.
func (l *linter) checkValues(ctx context.Context, p *pack.Package, contents []*pack.Content) {
	var uses, otherUses []use
	var trees []*document.Node
	for _, content := range contents {
		uses = append(uses, usesInTemplates(ctx, content)...)
		otherUses = append(otherUses, usesThroughTpl(content)...)
		trees = append(trees, content.Values)
	}
	for _, u := range uses {
		if u.need == required && isGuarded(u, uses) {
			u.need = tested
		}
		l.checkDefined(u, trees, p.Schema())
	}
	uses = slices.Concat(uses, otherUses, dormantUses(ctx, p, trees))
	for _, tree := range trees {
		l.checkUsed(tree.With("tags", nil), nil, uses) // Tags switch layers on, so no template needs to read them.
	}
}

// isGuarded reports whether the same file has a condition on the value, or on one of its parents.
// The use is then taken to be behind that condition.
func isGuarded(u use, all []use) bool {
	return slices.ContainsFunc(all, func(other use) bool {
		isConditionInFile := other.need == tested && other.at.File == u.at.File
		return isConditionInFile && other.covers(u)
	})
}

func templatesOf(content *pack.Content) []*pack.File {
	return slices.Concat(content.Partials, content.Templates, content.Hooks, content.Tests)
}

func usesInTemplates(ctx context.Context, content *pack.Content) []use {
	var uses []use
	var variables []string // These count for all files, because a partial sees those of the file that includes it.
	for _, file := range templatesOf(content) {
		found, named := usesInTemplate(ctx, file.Name, file.Data)
		uses = append(uses, found...)
		variables = append(variables, named...)
	}
	for i, u := range uses {
		if slices.Contains(variables, u.bare) {
			uses[i].need = optional
		}
	}
	return uses
}

// usesThroughTpl returns the uses in the package's files and in its values, because tpl can render any of those.
func usesThroughTpl(content *pack.Content) []use {
	var uses []use
	names, _ := content.FileNames()
	for _, name := range names {
		data, _, _ := content.ReadFile(name)
		uses = append(uses, usesIn(render.OutlineOfText(name, string(data)))...)
	}
	for n := range content.Values.All() {
		uses = append(uses, usesIn(render.OutlineOfText("", n.Text))...)
	}
	return uses
}

// dormantUses returns the uses that a layer's condition makes, and those in layers that are switched off.
// To find the latter, it composes each profile and environment with all conditions and tags on.
func dormantUses(ctx context.Context, p *pack.Package, trees []*document.Node) []use {
	var uses []use
	var switches []values.Override
	for _, condition := range p.Conditions() {
		uses = append(uses, use{root: "values", keys: keysOf(condition)})
		switches = append(switches, values.Override{Flag: values.Set, Arg: condition + "=true"})
	}
	for _, tree := range trees {
		if tags := tree.Get("tags"); tags != nil {
			for _, tag := range tags.Fields {
				switches = append(switches, values.Override{Flag: values.Set, Arg: values.Child("tags", tag.Key) + "=true"})
			}
		}
	}
	for _, v := range variants(p, release.Inputs{}) {
		choice := pack.Choice{Profile: v.Profile, Environment: v.Environment, Overrides: switches, Decrypt: keyless}
		if content, err := p.Compose(ctx, choice); err == nil {
			uses = append(uses, usesInTemplates(ctx, content)...)
		}
	}
	return uses
}

// fixedRoots has the roots whose fields hull sets, with those fields.
var fixedRoots = map[string][]string{
	"release": {"name", "namespace", "revision", "isInstall", "isUpgrade"},
	"package": {"name", "version", "appVersion"},
}

// checkDefined reports a use of something that neither the values nor their schema declare.
func (l *linter) checkDefined(u use, trees []*document.Node, schema *document.Node) {
	if fields, isFixed := fixedRoots[u.root]; isFixed {
		if len(u.keys) > 0 && !slices.Contains(fields, u.keys[0]) {
			l.add(Error, document.Errorf(u.at, "%s is undefined; %s has %s", u, u.root, strings.Join(fields, ", ")))
		}
		return
	}
	if u.root != "values" || u.need == optional {
		return
	}
	for _, key := range u.keys {
		schema = schema.Get("properties", key)
	}
	declaresIt := func(tree *document.Node) bool { return declares(tree, u.keys) }
	if schema != nil || slices.ContainsFunc(trees, declaresIt) {
		return
	}
	severity := Error
	if u.need == tested {
		severity = Warning
	}
	l.add(severity, document.Errorf(u.at, "%s is undefined; if it is optional, declare it in values.yaml as null", u))
}

// declares reports whether a tree of values has a path, or leaves a place open for it.
func declares(tree *document.Node, keys []string) bool {
	for i, key := range keys {
		if i > 0 && isLeftOpen(tree, key) {
			return true
		}
		tree = tree.Get(key)
		if tree == nil {
			return false
		}
	}
	return true
}

// isLeftOpen reports whether a value is a place that users fill in: a null, an empty map, or a list that key indexes.
func isLeftOpen(n *document.Node, key string) bool {
	switch {
	case n.Is(document.Map):
		return n.IsZero()
	case n.Is(document.List):
		_, err := strconv.Atoi(key)
		return err == nil
	}
	return n.Is(document.Null)
}

// checkUsed warns of the values at or below keys that nothing uses. It names only the top of an unused tree.
func (l *linter) checkUsed(n *document.Node, keys []string, uses []use) {
	// A use is related if it reads this value, something inside it, or one of its parents.
	related := slices.DeleteFunc(slices.Clone(uses), func(u use) bool {
		shared := min(len(u.keys), len(keys))
		return u.root != "values" || !slices.Equal(u.keys[:shared], keys[:shared])
	})
	usedAsWhole := slices.ContainsFunc(related, func(u use) bool { return len(u.keys) <= len(keys) })
	switch {
	case len(related) == 0 && len(keys) > 0:
		l.add(Warning, document.Errorf(n.Position(), "no template uses the value %s", values.Entry{Keys: keys}.Key()))
	case !usedAsWhole:
		for _, f := range n.Fields {
			l.checkUsed(f.Value, append(slices.Clip(keys), f.Key), related)
		}
	}
}
