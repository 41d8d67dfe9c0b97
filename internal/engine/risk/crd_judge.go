package risk

import (
	"context"
	"regexp"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"hull.dev/hull/internal/data/document"
)

// judge does to an object what the API server does with one schema, with the server's own code.
type judge struct {
	schema    *structural.Structural
	validator validation.SchemaValidator
	// rules compiles the CEL rules, which can take long.
	rules func() *cel.Validator
}

func newJudge(schema *document.Node) (*judge, error) {
	var external apiextensionsv1.JSONSchemaProps
	if err := decode(schema, &external); err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &props, nil); err != nil {
		return nil, err
	}
	s, err := structural.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	// The code below relies on this, as the server does.
	if errs := structural.ValidateStructural(nil, s); len(errs) > 0 {
		return nil, errs[0]
	}
	validator, _, err := validation.NewSchemaValidator(&props)
	rules := sync.OnceValue(func() *cel.Validator { return cel.NewValidator(s, true, celconfig.PerCallLimit) })
	return &judge{s, validator, rules}, err
}

// pruned returns the paths of the fields that the server would drop.
func (j *judge) pruned(o *document.Node) []string {
	return pruning.PruneWithOptions(unstructured(o), j.schema, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
}

// invalid returns the paths of the fields that the server would reject. The server's reasons quote values, so they are left out.
func (j *judge) invalid(o *document.Node) []string {
	content := unstructured(o)
	pruning.Prune(content, j.schema, true)
	defaulting.PruneNonNullableNullsWithoutDefaults(content, j.schema)
	defaulting.Default(content, j.schema)

	errs := validation.ValidateCustomResource(nil, content, j.validator)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, j.schema, content)...)
	if len(errs) == 0 { // The rules may assume the types.
		errs, _ = j.rules().Validate(context.Background(), nil, j.schema, content, nil, celconfig.RuntimeCELCostBudget)
	}
	var paths []string
	for _, err := range errs {
		paths = append(paths, pathOf(err))
	}
	// An error in a oneOf comes with a second one that has no place.
	if placed := without(paths, []string{wholeObject}); len(placed) > 0 {
		return placed
	}
	return paths
}

const wholeObject = "the object as a whole"

func pathOf(err *field.Error) string {
	if slices.Contains([]string{"", "<nil>"}, err.Field) {
		return wholeObject
	}
	return err.Field
}

func unstructured(o *document.Node) map[string]any {
	var content map[string]any
	_ = decode(o, &content) // An object is a map.
	return content
}

var listIndex = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\d+\]`) })

// withoutIndexes turns spec.ports[0].name into spec.ports[].name, so that a field is named once for all items.
func withoutIndexes(paths []string) []string {
	plain := make([]string, len(paths))
	for i, path := range paths {
		plain[i] = listIndex().ReplaceAllString(path, "[]")
	}
	return plain
}
