package lint

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/expr"
)

// use is a path that an expression may read, from its root on.
type use struct {
	at   document.Position
	root string
	keys []string
	need need
	// bare is the first word of a path that has no root, and so may be a loop's variable.
	bare string
}

func (u use) String() string { return strings.Join(append([]string{u.root}, u.keys...), ".") }

// covers reports whether other is the same path or lies below it.
func (u use) covers(other use) bool {
	return u.root == other.root && len(u.keys) <= len(other.keys) && slices.Equal(u.keys, other.keys[:len(u.keys)])
}

// need says what the absence of a value means to an expression.
type need int

const (
	optional need = iota // It has a fallback, or the word may be no path at all.
	tested               // It makes a condition false.
	relied
)

var (
	// word matches a string too, so that nothing inside one is taken for a path.
	word        = pattern(`'[^']*'|"(?:[^"\\]|\\.)*"|[.$]?[\pL\pN_][\pL\pN_-]*(?:\.[\pL\pN_-]+|\[-?\d+\]|\['[^']*'\]|\["[^"]*"\])*`)
	step        = pattern(`'([^']*)'|"([^"]*)"|([\pL\pN_-]+)`)
	beforeHead  = pattern(`(^|&&|\|\|)[\s!(]*$`)
	afterHead   = pattern(`^\s*($|[|&)=!<>])`)
	placeholder = pattern(`EXPRESSION(\d+)X`)
)

// pattern compiles on first use, since every command pays for what is done at the start.
func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

type expression struct {
	source string
	at     document.Position
}

// cutExpressions puts a numbered placeholder where each expression was.
func cutExpressions(file, text string) (string, []expression) {
	var rest strings.Builder
	var found []expression
	for line := 1; ; {
		before, after, opened := strings.Cut(text, "${")
		rest.WriteString(before)
		if !opened {
			return rest.String(), found
		}
		line, text = line+strings.Count(before, "\n"), after
		if strings.HasSuffix(before, "$") {
			continue
		}
		end := expr.End(after)
		if end < 0 {
			return rest.String(), found
		}
		fmt.Fprintf(&rest, "EXPRESSION%dX", len(found))
		found = append(found, expression{after[:end], document.Position{File: file, Line: line}})
		line, text = line+strings.Count(after[:end], "\n"), after[end+1:]
	}
}

// parseTemplate returns documents that hold placeholders, and the expressions that those stand for.
func parseTemplate(file string, data []byte) ([]*document.Node, []expression, error) {
	text, err := document.Decode(file, data)
	if err != nil {
		return nil, nil, err
	}
	masked, expressions := cutExpressions(file, string(text))
	documents, err := document.ParseYAML(file, []byte(masked), document.Options{Dialect: document.Kubectl})
	if fault, ok := errors.AsType[*document.Error](err); ok {
		for _, e := range expressions {
			if e.at.Line < fault.At.Line {
				fault.At.Line += strings.Count(e.source, "\n")
			}
		}
	}
	return documents, expressions, err
}

// checkSyntax is for templates that cannot be rendered on their own.
func (l *linter) checkSyntax(file string, data []byte) {
	documents, expressions, err := parseTemplate(file, data)
	if err != nil {
		l.add(Error, err)
		return
	}
	for _, e := range expressionsIn(document.NewList(documents...).String(), expressions) {
		if _, err := expr.Parse(e.source); err != nil {
			l.add(Error, document.Errorf(e.at, "%w", err))
		}
	}
}

// expressionsIn returns those of all whose placeholder is in text.
func expressionsIn(text string, all []expression) []expression {
	var found []expression
	for _, match := range placeholder().FindAllStringSubmatch(text, -1) {
		if i, err := strconv.Atoi(match[1]); err == nil && i < len(all) {
			found = append(found, all[i])
		}
	}
	return found
}

// usesInText reads a text that is not YAML, and so has no comments.
func usesInText(file, text string) []use {
	var uses []use
	_, expressions := cutExpressions(file, text)
	for _, e := range expressions {
		uses = append(uses, e.uses(false)...)
	}
	return uses
}

// usesInTemplate leaves out comments, and also returns the names that loops give their elements.
func usesInTemplate(file string, data []byte) (uses []use, variables []string) {
	documents, expressions, err := parseTemplate(file, data)
	if err != nil { // The render has reported it.
		uses = usesInText(file, string(data))
		for i := range uses {
			uses[i].need = optional
		}
		return uses, nil
	}
	read := func(scalar string, condition bool) {
		for _, e := range expressionsIn(scalar, expressions) {
			uses = append(uses, e.uses(condition)...)
		}
	}
	for n := range document.NewList(documents...).All() {
		for _, item := range n.Items {
			read(item.Text, false)
		}
		for _, f := range n.Fields {
			read(f.Key, false)
			read(f.Value.Text, f.Key == "$if" || f.Key == "$each" || f.Key == "$switch")
			if f.Key == "$as" {
				variables = append(variables, strings.TrimPrefix(f.Value.Text, "$"))
			}
		}
	}
	return uses, variables
}

// uses takes every word for a path, since it is better to miss an unused value than to report a used one.
func (e expression) uses(condition bool) []use {
	var unguarded []string
	parsed, err := expr.Parse(e.source)
	if err == nil {
		unguarded = parsed.Unguarded()
	}
	hasFallback := slices.ContainsFunc(word().FindAllString(e.source, -1), func(w string) bool {
		return slices.Contains([]string{"default", "omitempty", "required", "coalesce", "empty", "get", "dig", "kindIs", "typeIs"}, w)
	})
	var uses []use
	for _, span := range word().FindAllStringIndex(e.source, -1) {
		path := e.source[span[0]:span[1]]
		if strings.ContainsAny(path[:1], `'".$0123456789`) || slices.Contains([]string{"true", "false", "null", "nil"}, path) {
			continue
		}
		u, isPath := use{at: e.at, root: "values", keys: keysOf(path)}, true
		if expr.StartsWithRoot(path) || slices.Contains([]string{"values", "release", "package", "capabilities"}, path) {
			u.root, u.keys = u.keys[0], u.keys[1:]
		} else {
			u.bare = u.keys[0]
			isPath = beforeHead().MatchString(e.source[:span[0]]) && afterHead().MatchString(e.source[span[1]:])
		}
		switch {
		case err != nil || path == "now" || path == "uuidv4":
		case !condition && slices.ContainsFunc(unguarded, func(other string) bool { return slices.Equal(keysOf(other), u.keys) }):
			u.need = relied
		case isPath && !hasFallback:
			u.need = tested
		}
		uses = append(uses, u)
	}
	return uses
}

func keysOf(path string) []string {
	var keys []string
	for _, match := range step().FindAllStringSubmatch(path, -1) {
		keys = append(keys, match[1]+match[2]+match[3])
	}
	return keys
}
