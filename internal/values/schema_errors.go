package values

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"hull.dev/hull/internal/data/document"
)

// SchemaError lists where values violate their schema.
type SchemaError struct {
	Schema     string
	Violations Violations
}

func (e *SchemaError) Error() string {
	return fmt.Sprintf("the values do not fit %s:%s", e.Schema, e.Violations)
}

// Violations are the errors of a SchemaError. They print as an indented list.
type Violations []*document.Error

func (f Violations) String() string {
	var list strings.Builder
	for _, err := range f {
		list.WriteString("\n  " + document.Printable(err.Error()))
	}
	return list.String()
}

// explainViolations returns one error for each violation, at the position that set the value.
// It writes its own messages, since the validator's quote the values, which may be secret.
func explainViolations(root *document.Node, invalid *jsonschema.ValidationError) Violations {
	byText := map[string]*document.Error{}
	for _, v := range violations(invalid) {
		n := root
		key := ""
		for _, step := range v.keys {
			n = child(n, step)
			key = Child(key, step)
		}
		err := &document.Error{At: WithoutValue(n.Position()), Err: fmt.Errorf("%s %s", cmp.Or(key, "the top level"), v.rule)}
		byText[err.Error()] = err
	}
	return slices.SortedFunc(maps.Values(byText), func(a, b *document.Error) int { return strings.Compare(a.Error(), b.Error()) })
}

// violation is one rule that the value at keys breaks.
type violation struct {
	keys      []string
	rule      string
	wrongType bool
}

// violations flattens the validator's tree of errors.
func violations(e *jsonschema.ValidationError) []violation {
	var found []violation
	under := func(rule string, names ...string) []violation {
		for _, name := range names {
			found = append(found, violation{keys: append(slices.Clone(e.InstanceLocation), name), rule: rule})
		}
		return found
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		return under("is required", k.Missing...)
	case *kind.DependentRequired:
		return under("is required when "+k.Prop+" is set", k.Missing...)
	case *kind.Dependency:
		return under("is required when "+k.Prop+" is set", k.Missing...)
	case *kind.AdditionalProperties:
		return under("is not a known key", k.Properties...)
	case *kind.PropertyNames:
		return under("is not an allowed name", k.Property)
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf, *kind.AnyOf, *kind.OneOf:
		for _, cause := range e.Causes {
			found = append(found, violations(cause)...)
		}
		switch k.(type) {
		case *kind.AnyOf, *kind.OneOf:
			for i := range found {
				found[i].rule = strings.TrimSuffix(found[i].rule, alternative) + alternative
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	_, wrongType := e.ErrorKind.(*kind.Type)
	return []violation{{e.InstanceLocation, rule(e.ErrorKind), wrongType}}
}

const alternative = " (or another alternative must hold)"

// rule words a broken rule so that it can follow the key's name.
func rule(broken jsonschema.ErrorKind) string {
	switch k := broken.(type) {
	case *kind.Type:
		return fmt.Sprintf("must be of type %s, not %s", strings.Join(k.Want, " or "), k.Got)
	case *kind.Enum:
		return "must be one of " + asJSON(k.Want)
	case *kind.Const:
		return "must be " + asJSON(k.Want)
	case *kind.Pattern:
		return "must match " + k.Want
	case *kind.Format:
		return "must have the format " + k.Want
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have a length of at least %d", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have a length of at most %d", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("has too few items; the least is %d", k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("has too many items; the most is %d", k.Want)
	case *kind.UniqueItems:
		return fmt.Sprintf("has equal items at %d and %d", k.Duplicates[0], k.Duplicates[1])
	case *kind.OneOf:
		return "must fit exactly one of its alternatives"
	case *kind.FalseSchema, *kind.Not:
		return "is not allowed"
	case *kind.RefCycle:
		return "cannot be checked, because a $ref leads back to itself"
	}
	return "breaks the schema's rule " + strings.Join(broken.KeywordPath(), "/")
}

func asJSON(value any) string {
	n, _ := document.FromNative(value) // It was read from JSON.
	return n.String()
}

func decimal(r *big.Rat) string {
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}
