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

// use is a path that an expression may read, such as values.image.tag. Its root is the first word.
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
	if u.root != other.root || len(u.keys) > len(other.keys) {
		return false
	}
	return slices.Equal(u.keys, other.keys[:len(u.keys)])
}

// need says what the absence of a value means to an expression.
type need int

const (
	optional need = iota // The expression has a fallback, or the word may not be a path at all.
	tested               // The absence only makes a condition false.
	required             // The absence fails the render.
)

var (
	// word matches a path such as a.b[0], or a whole quoted string, so that nothing inside a string is taken for a path.
	word = pattern(`'[^']*'|"(?:[^"\\]|\\.)*"|[.$]?[\pL\pN_][\pL\pN_-]*(?:\.[\pL\pN_-]+|\[-?\d+\]|\['[^']*'\]|\["[^"]*"\])*`)
	// step matches one key of a path.
	step = pattern(`'([^']*)'|"([^"]*)"|([\pL\pN_-]+)`)
	// beforeHead and afterHead match the text around a word that starts an operand and has no arguments after it.
	// Such a word is a value, and not a function.
	beforeHead = pattern(`(^|&&|\|\|)[\s!(]*$`)
	afterHead  = pattern(`^\s*($|[|&)=!<>])`)
)

// pattern compiles on first use, because every command pays for work that is done at start-up.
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

// usesInTemplate returns a template's uses, and the names of its loops' variables.
func usesInTemplate(ctx context.Context, file string, data []byte) (uses []use, variables []string) {
	outline, err := render.OutlineOf(ctx, file, data)
	if err == nil {
		return usesIn(outline), outline.Variables
	}
	// The render reports this error. Scan the file as plain text, so that its values do not also look unused.
	uses = usesIn(render.OutlineOfText(file, string(data)))
	for i := range uses {
		uses[i].need = optional
	}
	return uses, nil
}

// usesOf takes every word of an expression for a path, because it is better to miss an unused value than to report a used one.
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
		if cannotBeValue(path) {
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
		isUnguarded := slices.ContainsFunc(unguarded, func(other string) bool { return slices.Equal(keysOf(other), u.keys) })
		switch {
		case err != nil: // The render reports the syntax error.
		case path == "now", path == "uuidv4": // These are functions that take no argument.
		case isUnguarded && !e.Decides:
			u.need = required
		case isPath && !hasFallback:
			u.need = tested
		}
		uses = append(uses, u)
	}
	return uses
}

// cannotBeValue reports whether a word is a literal, or starts with "." or "$" and so has no root of its own.
func cannotBeValue(word string) bool {
	return strings.ContainsAny(word[:1], `'".$0123456789`) || slices.Contains([]string{"true", "false", "null", "nil"}, word)
}

func keysOf(path string) []string {
	var keys []string
	for _, match := range step().FindAllStringSubmatch(path, -1) {
		keys = append(keys, match[1]+match[2]+match[3])
	}
	return keys
}
