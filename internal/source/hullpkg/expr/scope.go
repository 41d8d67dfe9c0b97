package expr

import (
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Roots are the trees that paths start from.
type Roots struct{ Values, Release, Package, Capabilities *document.Node }

// Host is the render that an expression is part of.
type Host interface {
	// Include evaluates a partial in scope, and returns it as text.
	Include(name string, scope *Scope) (string, error)
	// Tpl evaluates template text in scope, and returns it as text.
	Tpl(text string, scope *Scope) (string, error)
	// Lookup reads from the cluster. A nil result means {}.
	Lookup(apiVersion, kind, namespace, name string) (*document.Node, error)
	// File reads a file. The path is clean, relative and inside the package.
	File(path string) (data []byte, found bool, err error)
	// FileNames returns the paths that File finds, sorted.
	FileNames() ([]string, error)
	// Getenv reads the environment, or refuses if the user has not opted in.
	Getenv(name string) (string, error)
	// Generate returns what was recorded for call, or else a new value from generate.
	// Call is a function's name, a colon and the SHA-256 of its arguments.
	Generate(call string, generate func() (*document.Node, error)) (*document.Node, error)
	// Read is told of each path that is evaluated under values, without that
	// root, or under a loop variable, as written. The value is nil if undefined.
	Read(path string, value *document.Node)
	// Spend is told the size of each function's result: bytes of text, or the
	// number of values. An error stops the evaluation.
	Spend(units int) error
}

// Scope is what an expression can see. It never changes.
type Scope struct {
	roots     *Roots
	host      Host
	variables *variable
	// templateDepth counts the include and tpl calls that led here.
	templateDepth int
}

// variable is a loop variable, linked to those of the loops around it.
type variable struct {
	name        string
	needsDollar bool
	value       *document.Node
	outer       *variable
}

// NewScope returns a scope without loop variables.
func NewScope(roots Roots, host Host) *Scope { return &Scope{roots: &roots, host: host} }

// With returns a scope with one more loop variable. The name is $item, $key,
// $value or $index, or one from $as, which can be used with or without a $.
func (s *Scope) With(name string, value *document.Node) *Scope {
	inner := *s
	inner.variables = &variable{strings.TrimPrefix(name, "$"), isBuiltinVariable(name), orNull(value), s.variables}
	return &inner
}

// variable returns nil if no loop variable has that name.
func (s *Scope) variable(written string) *document.Node {
	name, dollar := strings.CutPrefix(written, "$")
	for v := s.variables; v != nil; v = v.outer {
		spellingFits := dollar || !v.needsDollar
		if v.name == name && spellingFits {
			return v.value
		}
	}
	return nil
}

func (s *Scope) root(name string) *document.Node {
	switch name {
	case "values":
		return s.roots.Values
	case "release":
		return s.roots.Release
	case "package":
		return s.roots.Package
	}
	return s.roots.Capabilities
}

func isRoot(name string) bool {
	switch name {
	case "values", "release", "package", "capabilities":
		return true
	}
	return false
}

func isBuiltinVariable(name string) bool {
	switch name {
	case "$item", "$key", "$value", "$index":
		return true
	}
	return false
}
