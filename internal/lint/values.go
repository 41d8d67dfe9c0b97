package lint

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/expr"
	"hull.dev/hull/internal/pack"
	"hull.dev/hull/internal/values"
)

// use is a path that an expression reads, from its root on.
type use struct {
	at   document.Position
	root string
	keys []string
	// optional says that the expression provides for its absence, and tested that it is a condition.
	optional, tested bool
}

func (u use) String() string { return strings.Join(append([]string{u.root}, u.keys...), ".") }

const steps = `((?:\.[\pL\pN_-]+|\[\d+\]|\['[^']*'\]|\["[^"]*"\])*)`

var (
	rooted       = pattern(`(?:^|[^\pL\pN_.$'"-])(values|release|package)` + steps + `(?:$|[^\pL\pN_-])`)
	rootless     = pattern(`(?:^|\()\s*([\pL_][\pL\pN_-]*)` + steps + `\s*(?:$|[|)=!<>])`)
	step         = pattern(`'([^']*)'|"([^"]*)"|([\pL\pN_-]+)`)
	guard        = pattern(`\b(default|omitempty|coalesce|empty|required|ternary|or|and|not|kindIs)\b`)
	loopVariable = pattern(`\$as["']?:\s*["']?\$?([\pL\pN_-]+)`)
)

// pattern compiles on first use, since every command pays for what is done at the start.
func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// usesIn reads the expressions of a text. At the head of a pipeline, a word with no root is a value, unless it is one of notValues.
func usesIn(file, text string, notValues []string) []use {
	var uses []use
	line := 1
	for {
		before, after, found := strings.Cut(text, "${")
		end := expr.End(after)
		if !found || end < 0 {
			return uses
		}
		line += strings.Count(before, "\n")
		lead, source := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:]), after[:end]
		u := use{at: document.Position{File: file, Line: line}, optional: guard().MatchString(source), tested: strings.Contains(lead, "$if") || strings.Contains(lead, "$each")}
		line, text = line+strings.Count(source, "\n"), after[end:]
		if strings.HasSuffix(before, "$") || strings.HasPrefix(lead, "#") {
			continue
		}
		for _, match := range rooted().FindAllStringSubmatch(strings.ReplaceAll(source, " ", "  "), -1) {
			u.root, u.keys = match[1], keysOf(match[2])
			uses = append(uses, u)
		}
		for _, match := range rootless().FindAllStringSubmatch(source, -1) {
			if !slices.Contains(notValues, match[1]) {
				u.root, u.keys = "values", append([]string{match[1]}, keysOf(match[2])...)
				uses = append(uses, u)
			}
		}
	}
}

func keysOf(steps string) []string {
	var keys []string
	for _, match := range step().FindAllStringSubmatch(steps, -1) {
		keys = append(keys, match[1]+match[2]+match[3])
	}
	return keys
}

// checkValues takes a value for defined if any profile or environment has it.
func (l *linter) checkValues(p *pack.Package, contents []*pack.Content) {
	var uses, otherUses []use
	var trees []*document.Node
	for _, content := range contents {
		files := slices.Concat(content.Partials, content.Templates, content.Hooks, content.Tests)
		notValues := []string{"values", "release", "package", "capabilities", "true", "false", "null", "nil", "now", "uuidv4", "dict", "list"}
		texts := make([]string, len(files))
		for i, file := range files {
			text, _ := document.Decode(file.Name, file.Data) // The render has reported one that is not text.
			texts[i] = string(text)
			for _, match := range loopVariable().FindAllStringSubmatch(texts[i], -1) {
				notValues = append(notValues, match[1])
			}
		}
		for i, file := range files {
			uses = append(uses, usesIn(file.Name, texts[i], notValues)...)
		}
		otherUses, trees = append(otherUses, usesThroughTpl(content, notValues)...), append(trees, content.Values)
	}
	for _, condition := range p.Conditions() {
		otherUses = append(otherUses, use{root: "values", keys: keysOf(condition)})
	}

	for _, u := range uses {
		l.checkDefined(u, trees, p.Schema())
	}
	for _, tree := range trees {
		l.checkUsed(tree.With("tags", nil), nil, slices.Concat(uses, otherUses))
	}
}

// usesThroughTpl reads the files and the values that tpl may be given.
func usesThroughTpl(content *pack.Content, notValues []string) []use {
	var uses []use
	names, _ := content.FileNames()
	for _, name := range names {
		data, _, _ := content.ReadFile(name)
		uses = append(uses, usesIn(name, string(data), notValues)...)
	}
	for n := range content.Values.All() {
		uses = append(uses, usesIn("", n.Text, notValues)...)
	}
	return uses
}

func (l *linter) checkDefined(u use, trees []*document.Node, schema *document.Node) {
	if fields := map[string][]string{"release": {"name", "namespace", "revision", "isInstall", "isUpgrade"}, "package": {"name", "version", "appVersion"}}[u.root]; fields != nil {
		if len(u.keys) > 0 && !slices.Contains(fields, u.keys[0]) {
			l.add(Error, document.Errorf(u.at, "%s is undefined; %s has %s", u, u.root, strings.Join(fields, ", ")))
		}
		return
	}
	for _, key := range u.keys {
		schema = schema.Get("properties", key)
	}
	if u.optional || schema != nil || slices.ContainsFunc(trees, func(tree *document.Node) bool { return declares(tree, u.keys) }) {
		return
	}
	severity := Error
	if u.tested {
		severity = Warning
	}
	l.add(severity, document.Errorf(u.at, "%s is undefined; if it is optional, declare it in values.yaml as null", u))
}

// declares takes a null, an empty map and a list for places that users fill in.
func declares(tree *document.Node, keys []string) bool {
	for i, key := range keys {
		if _, err := strconv.Atoi(key); i > 0 && (tree.Is(document.Null) || tree.Is(document.Map) && tree.IsZero() || tree.Is(document.List) && err == nil) {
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
