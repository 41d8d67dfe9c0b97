package render

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/hullpkg/expr"
)

// needs lists the keys of all directives, each with the key that must be in the same map.
var needs = map[string]string{
	"$if": "$if", "$then": "$if", "$else": "$if",
	"$switch": "$cases", "$cases": "$switch", "$default": "$switch",
	"$each": "$yield", "$yield": "$each", "$as": "$each",
	"$include": "$include",
}

var (
	errBadCondition = errors.New("$if takes true, false or one expression with nothing around it, as in ${values.env == 'prod'}")
	errBadVariable  = errors.New("$as takes a name of letters, digits, _ and -, other than values, release, package and capabilities")
)

func isDirective(key string) bool { return strings.HasPrefix(key, "$") && needs[key] != "" }

// compileMap builds a map from the inside out: the directive that gives a
// result, the ordinary keys beside it, then the $if that guards both.
func (c *compiler) compileMap(n *document.Node) (term, error) {
	at := c.place(n)
	var ordinary []document.Field
	for _, f := range n.Fields {
		if !isDirective(f.Key) {
			ordinary = append(ordinary, f)
		}
	}
	own, err := c.compileEntries(ordinary, at)
	if err != nil || len(ordinary) == len(n.Fields) {
		return own, err
	}
	directive, err := c.checkDirectives(n)
	if err != nil {
		return nil, err
	}

	var result term = own
	switch directive {
	case "$then":
		result, err = c.compile(n.Get("$then"))
		if err == nil {
			result, err = c.compileIf(n, result)
		}
	case "$switch":
		result, err = c.compileSwitch(n)
	case "$each":
		result, err = c.compileEach(n)
	case "$include":
		var name term
		name, err = c.compileOperand(n, "$include")
		result = &inclusion{c.place(n.Get("$include")), name}
	}
	if err != nil {
		return nil, err
	}
	if directive != "" && len(ordinary) > 0 {
		result = &extension{c.place(n.Get(directive)), directive, result, own}
	}
	if directive != "$then" && n.Get("$if") != nil {
		return c.compileIf(n, result)
	}
	return result, nil
}

// checkDirectives returns the one directive that gives the map its result, if it has one.
func (c *compiler) checkDirectives(n *document.Node) (directive string, err error) {
	for _, f := range n.Fields {
		if isDirective(f.Key) && n.Get(needs[f.Key]) == nil {
			return "", c.place(f.Value).errorf("%s needs %s beside it", f.Key, needs[f.Key])
		}
		if !slices.Contains([]string{"$then", "$switch", "$each", "$include"}, f.Key) {
			continue
		}
		if directive != "" {
			return "", c.place(f.Value).errorf("%s and %s cannot share a map; put one inside the other", directive, f.Key)
		}
		directive = f.Key
	}
	return directive, nil
}

// compileOperand compiles the value of a directive. It refuses a text such as values.enabled, where the ${} was forgotten.
func (c *compiler) compileOperand(n *document.Node, directive string) (term, error) {
	operand := n.Get(directive)
	if operand.Is(document.String) && strings.Contains(operand.Text, c.mask.marker) { // A block scalar ends in a line break.
		operand = operand.WithText(strings.TrimSpace(operand.Text))
	}
	t, err := c.compile(operand)
	// A partial may well be called release.labels, and an unknown name is an error anyway.
	if directive == "$include" {
		return t, err
	}
	if l, ok := t.(*literal); ok && expr.StartsWithRoot(l.value.Text) {
		return nil, l.errorf("%s is given the text %q; write ${%[2]s} for its value", directive, l.value.Text)
	}
	return t, err
}

func (c *compiler) compileIf(n *document.Node, then term) (term, error) {
	condition, err := c.compileOperand(n, "$if")
	if err != nil {
		return nil, err
	}
	s, computed := condition.(*scalar)
	isOneExpression := computed && s.whole
	if !isOneExpression && !n.Get("$if").Is(document.Bool) {
		return nil, condition.where().wrap(errBadCondition)
	}
	otherwise, err := c.compile(n.Get("$else"))
	return &conditional{c.place(n.Get("$if")), condition, then, otherwise, n.Get("$then") == nil}, err
}

func (c *compiler) compileSwitch(n *document.Node) (_ term, err error) {
	s := &selection{place: c.place(n.Get("$switch"))}
	if s.subject, err = c.compileOperand(n, "$switch"); err != nil {
		return nil, err
	}
	if cases := n.Get("$cases"); cases.Kind == document.Map {
		s.cases, err = c.compileEntries(cases.Fields, c.place(cases))
	} else {
		s.cases, err = c.compileOperand(n, "$cases")
	}
	if err != nil {
		return nil, err
	}
	s.otherwise, err = c.compile(n.Get("$default"))
	return s, err
}

var variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\$?[\pL_][\pL\pN_-]*$`) })

// isVariableName is false for a name that would hide a root, such as values.
func isVariableName(name string) bool {
	return variableName().MatchString(name) && !expr.StartsWithRoot(name+".x")
}

func (c *compiler) compileEach(n *document.Node) (_ term, err error) {
	l := &loop{place: c.place(n.Get("$each")), variable: "$item"}
	if as := n.Get("$as"); as != nil {
		l.variable = c.unmask(as.Text)
		if as.Kind != document.String || !isVariableName(l.variable) {
			return nil, c.place(as).wrap(errBadVariable)
		}
	}
	if l.collection, err = c.compileOperand(n, "$each"); err != nil {
		return nil, err
	}
	if l.yield, err = c.compile(n.Get("$yield")); err != nil {
		return nil, err
	}
	l.buildsMap = allKeysComputed(l.yield)
	return l, nil
}

// allKeysComputed reports whether a loop yields a map in which each key is an
// expression, perhaps under a $if. Such a loop builds one map, and not a list.
func allKeysComputed(yield term) bool {
	if guard, ok := yield.(*conditional); ok && guard.onlyGuards() {
		yield = guard.then
	}
	m, ok := yield.(*mapping)
	if !ok || len(m.entries) == 0 {
		return false
	}
	return !slices.ContainsFunc(m.entries, func(e entry) bool { return e.computed == nil })
}
