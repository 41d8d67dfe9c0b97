package expr

import "slices"

// Unguarded lists the values paths that the expression relies on, spelled as
// Host.Read reports them. It leaves out those whose absence the expression
// itself allows for, with a fallback, a test or a condition.
func (e *Expr) Unguarded() []string { return appendUnguarded(nil, e.inText) }

func appendUnguarded(paths []string, t term) []string {
	switch t := t.(type) {
	case *rootPath:
		if t.start == "values" {
			return append(paths, t.belowRoot)
		}
	case *rootless:
		return appendUnguarded(paths, t.path)
	case *ifVariable:
		return appendUnguarded(paths, t.unbound)
	case *resultPath:
		return appendUnguarded(paths, t.from)
	case *invocation:
		for _, arg := range t.args[guardedArguments(t):] {
			paths = appendUnguarded(paths, arg)
		}
	}
	return paths
}

// guardedArguments says how many of the leading arguments may be undefined.
func guardedArguments(t *invocation) int {
	switch {
	case slices.Contains([]string{"coalesce", "ternary", "empty", "and", "or", "not", "eq", "ne", "toBool"}, t.name):
		return len(t.args)
	case ExpectsAbsence(t.name):
		return 1
	}
	return 0
}

// ExpectsAbsence reports whether a function is there for values that may be undefined.
func ExpectsAbsence(function string) bool {
	return slices.Contains([]string{
		"default", "omitempty", "required", "coalesce", "empty", "get", "mustGet", "dig", "mustDig", "kindIs", "typeIs",
		"kindOf", "typeOf",
	}, function)
}
