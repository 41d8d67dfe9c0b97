package values

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"hull.dev/hull/internal/data/document"
)

// MaxSchemaSteps is how many times one validation may check a value against a part of the schema.
const MaxSchemaSteps = 500_000

const schemaURL = "hull:///values.schema.json"

// Validate checks merged values against the JSON Schema in a file. The error
// names every offending key and the place that set it, and quotes no value.
func Validate(ctx context.Context, merged *document.Node, file string, schemaJSON []byte) (err error) {
	at := document.Position{File: file}
	documents, err := document.ParseJSON(file, schemaJSON, document.Options{})
	if err != nil {
		return err
	}
	if len(documents) != 1 {
		return document.Errorf(at, "must hold exactly one JSON Schema")
	}
	schema, err := compileSchema(documents[0], &meter{ctx: ctx})
	if err != nil {
		return err
	}

	// The meter stops a validation by panicking with a halt.
	defer func() {
		if stop := recover(); stop != nil {
			halt, ours := stop.(halt)
			if !ours {
				panic(stop)
			}
			err = &document.Error{At: at, Err: halt.reason}
		}
	}()
	err = schema.Validate(finite(merged.Native()))
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		// A file mode such as 0400 is a string in YAML 1.2, so try again with those as numbers.
		merged = withOctalsAsNumbers(merged, invalid)
		err = schema.Validate(finite(merged.Native()))
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return &SchemaError{file, explainViolations(merged, invalid)}
	}
	return err
}

func compileSchema(source *document.Node, m *meter) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // With no schemes, a $ref can read neither files nor URLs.
	// The meter is attached to every part of the schema as an extra vocabulary.
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL:     "hull:///meter",
		Schema:  &jsonschema.Schema{},
		Compile: func(*jsonschema.CompilerContext, map[string]any) (jsonschema.SchemaExt, error) { return m, nil },
	})
	at := document.Position{File: source.Position().File}
	if err := compiler.AddResource(schemaURL, finite(source.Native())); err != nil {
		return nil, &document.Error{At: at, Err: err}
	}
	schema, err := compiler.Compile(schemaURL)
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, document.Errorf(at, "refers to %s; a $ref may only point within the file", outside.URL)
	}
	if meta, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](meta.Err); ok {
			return nil, document.Errorf(at, "not a valid JSON Schema:%s", explainViolations(source, invalid))
		}
	}
	if err != nil {
		return nil, document.Errorf(at, "not a valid JSON Schema: %w", err)
	}
	return schema, nil
}

// A meter is called for every part of the schema that is applied, and stops a validation that is cancelled or takes
// too long. A few lines of $ref can ask for 2^50 steps, and a panic is the only way out of the validator.
type meter struct {
	ctx   context.Context
	steps int
}

type halt struct{ reason error }

func (m *meter) Validate(*jsonschema.ValidatorContext, any) {
	m.steps++
	if m.steps > MaxSchemaSteps {
		panic(halt{fmt.Errorf("checking the values takes more than the limit of %d steps", MaxSchemaSteps)})
	}
	if err := m.ctx.Err(); err != nil {
		panic(halt{err})
	}
}

// finite turns infinities and NaN into strings, in place, because the validator crashes on them.
func finite(value any) any {
	switch v := value.(type) {
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return fmt.Sprint(v)
		}
	case []any:
		for i := range v {
			v[i] = finite(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = finite(v[key])
		}
	}
	return value
}

// withOctalsAsNumbers reads 0400 as a number wherever the schema has refused it as a string.
func withOctalsAsNumbers(root *document.Node, invalid *jsonschema.ValidationError) *document.Node {
	refused := map[*document.Node]bool{}
	for _, v := range violations(invalid) {
		n := root
		for _, step := range v.keys {
			n = child(n, step)
		}
		refused[n] = refused[n] || v.wrongType
	}
	return root.MapScalars(func(n *document.Node) *document.Node {
		if number, octal := n.Octal(); octal && refused[n] {
			return number
		}
		return n
	})
}
