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

// checkValues takes a value for defined if any of the contents has it.
func (l *linter) checkValues(ctx context.Context, p *pack.Package, contents []*pack.Content) {
	var uses, otherUses []use
	var trees []*document.Node
	for _, content := range contents {
		uses = append(uses, usesInTemplates(ctx, content)...)
		otherUses = append(otherUses, usesThroughTpl(content)...)
		trees = append(trees, content.Values)
	}
	for _, u := range uses {
		// Behind a condition on it, a value is not needed.
		if u.need == relied && slices.ContainsFunc(uses, func(c use) bool { return c.need == tested && c.at.File == u.at.File && c.covers(u) }) {
			u.need = tested
		}
		l.checkDefined(u, trees, p.Schema())
	}
	uses = slices.Concat(uses, otherUses, dormantUses(ctx, p, trees))
	for _, tree := range trees {
		l.checkUsed(tree.With("tags", nil), nil, uses)
	}
}

func templatesOf(content *pack.Content) []*pack.File {
	return slices.Concat(content.Partials, content.Templates, content.Hooks, content.Tests)
}

func usesInTemplates(ctx context.Context, content *pack.Content) []use {
	var uses []use
	var variables []string // A partial sees those of the file that includes it.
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

// usesThroughTpl reads the files and the values that tpl may be given.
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

// dormantUses reads the layers' conditions, and every profile and environment with all conditions and tags on.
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

func (l *linter) checkDefined(u use, trees []*document.Node, schema *document.Node) {
	if fields := map[string][]string{"release": {"name", "namespace", "revision", "isInstall", "isUpgrade"},
		"package": {"name", "version", "appVersion"}}[u.root]; fields != nil {
		if len(u.keys) > 0 && !slices.Contains(fields, u.keys[0]) {
			l.add(Error, document.Errorf(u.at, "%s is undefined; %s has %s", u, u.root, strings.Join(fields, ", ")))
		}
		return
	}
	for _, key := range u.keys {
		schema = schema.Get("properties", key)
	}
	declaresIt := func(tree *document.Node) bool { return declares(tree, u.keys) }
	if u.root != "values" || u.need == optional || schema != nil || slices.ContainsFunc(trees, declaresIt) {
		return
	}
	severity := Error
	if u.need == tested {
		severity = Warning
	}
	l.add(severity, document.Errorf(u.at, "%s is undefined; if it is optional, declare it in values.yaml as null", u))
}

// declares takes a null, an empty map and a list for places that users fill in.
func declares(tree *document.Node, keys []string) bool {
	for i, key := range keys {
		_, notIndex := strconv.Atoi(key)
		leftOpen := tree.Is(document.Null) || tree.Is(document.Map) && tree.IsZero() || tree.Is(document.List) && notIndex == nil
		if i > 0 && leftOpen {
			return true
		}
		if tree = tree.Get(key); tree == nil {
			return false
		}
	}
	return true
}

func (l *linter) checkUsed(n *document.Node, keys []string, uses []use) {
	below := slices.DeleteFunc(slices.Clone(uses), func(u use) bool {
		shared := min(len(u.keys), len(keys))
		return u.root != "values" || !slices.Equal(u.keys[:shared], keys[:shared])
	})
	switch {
	case len(below) == 0 && len(keys) > 0:
		dotted := ""
		for _, key := range keys {
			dotted = values.Child(dotted, key)
		}
		l.add(Warning, document.Errorf(n.Position(), "no template uses the value %s", dotted))
	case !slices.ContainsFunc(below, func(u use) bool { return len(u.keys) <= len(keys) }):
		for _, f := range n.Fields {
			l.checkUsed(f.Value, append(slices.Clip(keys), f.Key), below)
		}
	}
}
