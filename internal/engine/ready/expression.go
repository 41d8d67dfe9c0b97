package ready

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// maxExpressionLength is in characters.
const maxExpressionLength = 10_000

// celEnvironment has the functions that Flux offers, so that its rules can be copied:
// https://github.com/fluxcd/pkg/blob/e2cfd1a2d1815a81b3e77ef750e6528282ccccd6/runtime/cel/expression.go
var celEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.DefaultUTCTimeZone(true), cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(),
		ext.Strings(), ext.Sets(), ext.Encoders(),
		cel.ParserExpressionSizeLimit(maxExpressionLength),
	)
})

// expression is a compiled CEL expression.
type expression struct {
	program cel.Program
}

// compileExpression checks the syntax, and no types, since any top-level field of an object may be a variable.
func compileExpression(text string) (expression, error) {
	env, err := celEnvironment()
	if err != nil {
		return expression{}, err
	}
	parsed, issues := env.Parse(text)
	if issues.Err() != nil {
		return expression{}, syntaxError(issues.Errors()[0])
	}
	if name := unknownFunction(env, parsed); name != "" {
		return expression{}, fmt.Errorf("CEL has no function %s", name)
	}
	program, err := env.Program(parsed, costLimits()...)
	return expression{program}, err
}

// unknownFunction returns the name of a function that the expression calls and CEL lacks, or "".
// CEL itself would find that only when it gets there, in the middle of a change.
func unknownFunction(env *cel.Env, parsed *cel.Ast) string {
	for _, e := range ast.MatchDescendants(ast.NavigateAST(parsed.NativeRep()), ast.KindMatcher(ast.CallKind)) {
		call := e.AsCall()
		name := call.FunctionName()
		// Without types, the parser takes sets.contains(a, b) for a call on the variable sets.
		inNamespace := call.IsMemberFunction() && env.HasFunction(call.Target().AsIdent()+"."+name)
		if !env.HasFunction(name) && !inNamespace {
			return name
		}
	}
	return ""
}

func syntaxError(first *cel.Error) error {
	cause := document.Printable(strings.TrimPrefix(first.Message, "Syntax error: "))
	line, column := first.Location.Line(), first.Location.Column()+1
	switch {
	case line < 1:
		return fmt.Errorf("not valid CEL: %s", cause)
	case line == 1:
		return fmt.Errorf("not valid CEL at character %d: %s", column, cause)
	}
	return fmt.Errorf("not valid CEL at character %d of its line %d: %s", column, line, cause)
}

// absentError is an expression that has met an absent field, and so counts as false.
type absentError struct{ error }

// isTrue evaluates the expression.
func (e expression) isTrue(variables map[string]any) (bool, error) {
	value, _, err := e.program.Eval(variables)
	switch {
	case isTooCostly(err):
		return false, errTooCostly
	case err != nil && meansAbsent(err):
		return false, absentError{err}
	case err != nil:
		return false, err
	case value.Type() != types.BoolType:
		return false, fmt.Errorf("it gives a value of type %s, and not true or false", value.Type().TypeName())
	}
	return value == types.True, nil
}

// meansAbsent goes by the text, since cel-go does not export the type of these errors. See resolutionError in
// https://github.com/google/cel-go/blob/v0.29.2/interpreter/attributes.go.
func meansAbsent(err error) bool {
	starts := []string{"no such key", "no such attribute", "index out of bounds", "optional.none() dereference"}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(err.Error(), start) })
}

// variablesOf returns an object's top-level fields.
func variablesOf(o object.Object) map[string]any {
	fields, _ := o.Set(nil, "metadata", "managedFields").Native().(map[string]any)
	dropNulls(fields)
	return fields
}

// dropNulls makes each field that is null absent, since Go controllers write null for a list that has no items yet.
func dropNulls(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	case map[string]any:
		for key, field := range value {
			if field == nil {
				delete(value, key)
			}
			dropNulls(field)
		}
	}
}
