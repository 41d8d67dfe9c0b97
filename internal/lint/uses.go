package lint

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/hullpkg/expr"
	"hull.dev/hull/internal/source/hullpkg/render"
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
	word       = pattern(`'[^']*'|"(?:[^"\\]|\\.)*"|[.$]?[\pL\pN_][\pL\pN_-]*(?:\.[\pL\pN_-]+|\[-?\d+\]|\['[^']*'\]|\["[^"]*"\])*`)
	step       = pattern(`'([^']*)'|"([^"]*)"|([\pL\pN_-]+)`)
	beforeHead = pattern(`(^|&&|\|\|)[\s!(]*$`)
	afterHead  = pattern(`^\s*($|[|&)=!<>])`)
)

// pattern compiles on first use, since every command pays for what is done at the start.
func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

func usesIn(outline render.Outline) []use {
	var uses []use
	for _, e := range outline.Expressions {
		uses = append(uses, usesOf(e)...)
	}
	return uses
}

// usesInTemplate also returns the names that loops give their elements.
func usesInTemplate(ctx context.Context, file string, data []byte) (uses []use, variables []string) {
	outline, err := render.OutlineOf(ctx, file, data)
	if err == nil {
		return usesIn(outline), outline.Variables
	}
	// The render has reported the fault, which must not make the file's values look unused.
	uses = usesIn(render.OutlineOfText(file, string(data)))
	for i := range uses {
		uses[i].need = optional
	}
	return uses, nil
}

// usesOf takes every word for a path, since it is better to miss an unused value than to report a used one.
func usesOf(e render.Expression) []use {
	var unguarded []string
	parsed, err := expr.Parse(e.Source)
	if err == nil {
		unguarded = parsed.Unguarded()
	}
	hasFallback := slices.ContainsFunc(word().FindAllString(e.Source, -1), expr.ExpectsAbsence)
	var uses []use
	for _, span := range word().FindAllStringIndex(e.Source, -1) {
		path := e.Source[span[0]:span[1]]
		if strings.ContainsAny(path[:1], `'".$0123456789`) || slices.Contains([]string{"true", "false", "null", "nil"}, path) {
			continue
		}
		u := use{at: e.At, root: "values", keys: keysOf(path)}
		isPath := true
		if expr.StartsWithRoot(path + ".x") {
			u.root = u.keys[0]
			u.keys = u.keys[1:]
		} else {
			u.bare = u.keys[0]
			isPath = beforeHead().MatchString(e.Source[:span[0]]) && afterHead().MatchString(e.Source[span[1]:])
		}
		switch {
		case err != nil || path == "now" || path == "uuidv4":
		case !e.Decides && slices.ContainsFunc(unguarded, func(other string) bool { return slices.Equal(keysOf(other), u.keys) }):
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
