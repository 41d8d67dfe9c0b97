package ignore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gobwas/glob"
	"github.com/itchyny/gojq"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// readArgo reads an item of ignoreDifferences as Argo CD does, with the same libraries:
// https://github.com/argoproj/argo-cd/blob/v3.4.3/util/argo/normalizers/diff_normalizer.go
func (r *Rule) readArgo(written *document.Node) []error {
	group, groupErr := glob.Compile(written.GetText("group"))
	kind, kindErr := glob.Compile(written.GetText("kind"))
	if groupErr != nil || kindErr != nil {
		return []error{errors.New("its group or its kind is no valid pattern")}
	}
	fits := func(key, actual string) bool { return written.GetText(key) == "" || written.GetText(key) == actual }
	r.Selects = func(o object.Object) bool {
		ofKind := group.Match(o.ID().Group) && kind.Match(o.Kind())
		named := fits("name", o.Name()) && fits("namespace", o.Namespace())
		return ofKind && named
	}
	for _, manager := range written.Get("managedFieldsManagers").Elements() {
		r.Managers = append(r.Managers, manager.Text)
	}
	errs := r.addPointers(written.Get("jsonPointers"))
	for _, text := range written.Get("jqPathExpressions").Elements() {
		e, err := compile(text.Text)
		if err != nil {
			errs = append(errs, fmt.Errorf("the jqPathExpressions item %q: %w", text.Text, err))
			continue
		}
		r.expressions = append(r.expressions, e)
	}
	return errs
}

// expression is a jq expression that selects places in an object.
type expression struct {
	text string
	code *gojq.Code
}

// expressionTimeout is Argo CD's own default.
const expressionTimeout = time.Second

// compile gives the expression no environment, no input and no modules.
func compile(text string) (expression, error) {
	// It is parsed alone too, so that an error is about the user's own text.
	_, textErr := gojq.Parse(text)
	query, queryErr := gojq.Parse("[path(" + text + ")]")
	if err := cmp.Or(textErr, queryErr); err != nil {
		return expression{}, err
	}
	code, err := gojq.Compile(query)
	return expression{text, code}, err
}

// places runs the expression. Its error leaves out jq's message, which may quote a secret of the object.
func (e expression) places(o object.Object) (Places, error) {
	var input any
	if err := json.Unmarshal(o.JSON(), &input); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), expressionTimeout)
	defer cancel()
	result, _ := e.code.RunWithContext(ctx, input).Next()
	paths, succeeded := result.([]any)
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the jqPathExpressions item %q takes more than %s on %s", e.text, expressionTimeout, o.Ref())
	case !succeeded:
		return nil, fmt.Errorf("the jqPathExpressions item %q fails on %s", e.text, o.Ref())
	}
	var places Places
	for _, path := range paths {
		steps, _ := path.([]any)
		if place := placeOf(steps, o.Node); place.isPointer() {
			places = append(places, place)
		}
	}
	return places, nil
}

// placeOf spells one of jq's paths. A slice, such as [1:3], becomes a key that no field has.
func placeOf(steps []any, n *document.Node) (place Place) {
	for _, step := range steps {
		if i, isIndex := step.(int); isIndex {
			if i < 0 {
				i += len(n.Elements())
			}
			place, n = place.Index(i), n.At(i)
		} else {
			key := fmt.Sprint(step)
			place, n = place.Key(key), n.Get(key)
		}
	}
	return place
}
