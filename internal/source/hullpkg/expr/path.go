package expr

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"hull.dev/hull/internal/data/document"
)

// route is a parsed path, such as values.hosts[0].
type route struct {
	// start is the root or the loop variable, and written the whole path.
	start   string
	written string
	steps   []step
}

type step struct {
	key string
	// index is the key as a number, or negative if it finds nothing in a list.
	index int
	// offset is where the step begins in the path as written.
	offset int
}

// cutName splits a word after the root, key or loop variable it starts with.
func cutName(word string) (name, rest string) {
	rest = strings.TrimLeftFunc(strings.TrimPrefix(word, "$"), isKeyRune)
	return word[:len(word)-len(rest)], rest
}

func isKeyRune(r rune) bool {
	if r == '_' || r == '-' {
		return true
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}

func startsWithStep(text string) bool {
	return strings.HasPrefix(text, ".") || strings.HasPrefix(text, "[")
}

func parsePath(start, rest string) (route, error) {
	p := route{start: start, written: start + rest}
	for rest != "" {
		key, after, ok := cutStep(rest)
		if !ok || start == "" {
			return route{}, fmt.Errorf("%q is not a path%s", p.written, pathHint(rest))
		}
		index, err := strconv.Atoi(key)
		if err != nil {
			index = -1
		}
		p.steps = append(p.steps, step{key, index, len(p.written) - len(rest)})
		rest = after
	}
	return p, nil
}

// cutStep takes .key, [0] or ['key'] off the front of text.
func cutStep(text string) (key, rest string, ok bool) {
	switch {
	case text[0] == '.':
		rest = strings.TrimLeftFunc(text[1:], isKeyRune)
		key = text[1 : len(text)-len(rest)]
		return key, rest, key != ""
	case strings.HasPrefix(text, "['"), strings.HasPrefix(text, `["`):
		length := quotedLength(text[1:])
		if length < 0 {
			return "", "", false
		}
		rest, ok = strings.CutPrefix(text[1+length:], "]")
		return unquote(text[1 : 1+length]), rest, ok
	case text[0] == '[':
		key, rest, ok = strings.Cut(text[1:], "]")
		return key, rest, ok && isDigits(strings.TrimPrefix(key, "-"))
	}
	return "", "", false
}

func pathHint(rest string) string {
	if hint := operatorHint(rest); hint != "" {
		return hint
	}
	if rest[0] == '[' {
		return "; brackets hold a number or a quoted key, and get takes a computed one"
	}
	return "; a path goes on with .key, [0] or ['any.key'], and $${ is a literal ${"
}

// follow returns nil if the path leads nowhere.
func (p *route) follow(n *document.Node) (*document.Node, error) {
	for _, next := range p.steps {
		switch {
		case n == nil || n.Kind == document.Null:
			return nil, nil
		case n.Kind == document.Map:
			n = n.Get(next.key)
		case n.Kind == document.List:
			n = n.At(next.index)
		default:
			return nil, fmt.Errorf("cannot read %s: %s is %s", p.written, p.written[:next.offset], describe(n))
		}
	}
	return n, nil
}

// rootPath starts at one of the Roots.
type rootPath struct {
	route
	belowRoot string
}

func newRootPath(p route) *rootPath {
	return &rootPath{p, strings.TrimPrefix(p.written[len(p.start):], ".")}
}

func (t *rootPath) eval(s *Scope) (*document.Node, error) {
	found, err := t.follow(s.root(t.start))
	if err != nil {
		return nil, err
	}
	if t.start == "values" {
		s.host.Read(t.belowRoot, found)
	}
	return orNull(found), nil
}

// variablePath starts at a loop variable.
type variablePath struct{ route }

func (t *variablePath) eval(s *Scope) (*document.Node, error) {
	found, err := t.follow(s.variable(t.start))
	if err != nil {
		return nil, err
	}
	s.host.Read(t.written, found)
	return orNull(found), nil
}

// resultPath starts at the value of what is in parentheses.
type resultPath struct {
	from term
	route
}

func (t *resultPath) eval(s *Scope) (*document.Node, error) {
	from, err := t.from.eval(s)
	if from == nil {
		return nil, err
	}
	found, err := t.follow(from)
	if err != nil {
		return nil, err
	}
	return orNull(found), nil
}
