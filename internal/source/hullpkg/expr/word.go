package expr

import (
	"fmt"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// bareWord says what an unquoted word means. A partial is evaluated inside
// many loops, so whether the word names a loop variable is left open until then.
func bareWord(word string, where place) (term, error) {
	if value := literalWord(word); value != nil {
		return literal{value}, nil
	}
	if where == asArgument {
		return argumentWord(word)
	}
	name, rest := cutName(word)
	parsed, err := parsePath(name, rest)
	if err != nil {
		return nil, err
	}
	var unbound term
	switch {
	case isRoot(name):
		unbound = newRootPath(parsed)
	case strings.HasPrefix(name, "$"):
		unbound = failure{fmt.Errorf("no loop variable %s is in scope", name)}
	case where == afterComparison:
		unbound = failure{fmt.Errorf("%[1]s is ambiguous on the right of a comparison; write '%[1]s' or values.%[1]s", word)}
	default:
		if parsed, err := parsePath("values", "."+word); err == nil {
			unbound = &rootless{name, newRootPath(parsed)}
		}
	}
	if word == "now" || word == "uuidv4" {
		unbound = &ifValue{word, unbound, &invocation{name: word, function: functions()[word]}}
	}
	return &ifVariable{name, &variablePath{parsed}, unbound}, nil
}

// argumentWord is a path if it starts with a root or a loop variable, and
// otherwise a string. A ! before a path negates it.
func argumentWord(word string) (term, error) {
	positive, negated := strings.CutPrefix(word, "!")
	name, rest := cutName(positive)
	restIsPath := rest == "" || startsWithStep(rest)
	if name == "" || !restIsPath {
		return stringLiteral(word), nil
	}
	signed := func(t term) term {
		if negated {
			return negation{t}
		}
		return t
	}
	parsed, err := parsePath(name, rest)
	rooted := isRoot(name) && rest != ""
	switch {
	case rooted && err != nil:
		return nil, err
	case rooted:
		return signed(&ifVariable{name, &variablePath{parsed}, newRootPath(parsed)}), nil
	case err != nil:
		return &ifVariable{name, failure{err}, stringLiteral(word)}, nil
	}
	return &ifVariable{name, signed(&variablePath{parsed}), stringLiteral(word)}, nil
}

// literalWord returns nil unless the word is a number, a boolean or null.
func literalWord(word string) *document.Node {
	switch word {
	case "true", "false":
		return boolean(word == "true")
	case "null", "nil":
		return null
	}
	if _, octal := document.NewString(word).Octal(); octal { // 0400 is a string here, as it is in a file of values.
		return document.NewString(word)
	}
	whole, fraction, decimal := strings.Cut(strings.TrimPrefix(word, "-"), ".")
	if decimal && !isDigits(fraction) {
		return nil
	}
	if isDigits(whole) {
		return document.NewNumber(word)
	}
	return nil
}

func stringLiteral(text string) term { return literal{document.NewString(text)} }

// ifVariable is a word that means one thing while a loop variable has its
// name, and another otherwise.
type ifVariable struct {
	name           string
	bound, unbound term
}

func (t *ifVariable) eval(s *Scope) (*document.Node, error) {
	if s.variable(t.name) != nil {
		return t.bound.eval(s)
	}
	return t.unbound.eval(s)
}

// rootless is a path that leaves out "values.". If no value has its first
// name, it is an error, since it is probably a shell's variable such as ${HOME}.
type rootless struct {
	name string
	path *rootPath
}

func (t *rootless) eval(s *Scope) (*document.Node, error) {
	if s.roots.Values.Get(t.name) == nil {
		return nil, fmt.Errorf("there is no value or loop variable %s; write $${ for a literal ${, "+
			"or values.%[1]s for a value that may be absent", t.name)
	}
	return t.path.eval(s)
}

// ifValue is a word that is a call unless a value has its name.
type ifValue struct {
	name        string
	value, call term
}

func (t *ifValue) eval(s *Scope) (*document.Node, error) {
	if s.roots.Values.Get(t.name) != nil {
		return t.value.eval(s)
	}
	return t.call.eval(s)
}

// failure is the meaning of a word that has none in this scope.
type failure struct{ err error }

func (t failure) eval(*Scope) (*document.Node, error) { return nil, t.err }
