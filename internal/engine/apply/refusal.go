package apply

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube/message"
)

// Refusal is a write that the server refuses. Its text may echo a secret.
type Refusal struct {
	Step        *plan.Step
	Err         error
	ServerError plan.ServerError
}

func (r *Refusal) Unwrap() error { return r.Err }

// Error has a line for each field that is wrong, which starts with the field's place in the template.
func (r *Refusal) Error() string {
	var lines []string
	for _, p := range problemsIn(r.Err) {
		at := locate(r.Step.Package.Node, p.field).Position()
		lines = append(lines, document.Errorf(at, "%s: %s", r.Step.Ref, document.Printable(p.text)).Error())
	}
	return strings.Join(lines, "\n")
}

// Cause is Error without the object and its place.
func (r *Refusal) Cause() string {
	var lines []string
	for _, p := range problemsIn(r.Err) {
		lines = append(lines, p.text)
	}
	return strings.Join(lines, "\n")
}

// Fields returns the paths that the server names as wrong, each once.
func (r *Refusal) Fields() []string {
	var fields []string
	for _, c := range invalidFields(r.Err) {
		if c.Field != "" && !slices.Contains(fields, c.Field) {
			fields = append(fields, c.Field)
		}
	}
	return fields
}

// Join returns one error for the first few refusals, or nil for none.
func Join(refusals []*Refusal) error {
	const shown = 10
	var errs []error
	for _, r := range refusals[:min(len(refusals), shown)] {
		errs = append(errs, r)
	}
	if len(refusals) > shown {
		errs = append(errs, fmt.Errorf("and %d more objects", len(refusals)-shown))
	}
	return errors.Join(errs...)
}

// problem is one line of a refusal. Its field is empty if the server names none.
type problem struct {
	field, text string
}

// problemsIn splits the server's error by field.
func problemsIn(err error) []problem {
	var found []problem
	for _, c := range invalidFields(err) {
		found = append(found, problem{c.Field, strings.TrimPrefix(c.Field+": "+message.WithoutDump(c.Message), ": ")})
	}
	for _, e := range message.SchemaErrors(err.Error()) {
		found = append(found, problem{e.Field, e.Field + ": " + e.Problem})
	}
	if found == nil {
		return []problem{{text: message.WithoutDump(err.Error())}}
	}
	return found
}

// invalidFields returns the details of an Invalid error, and nil for any other.
func invalidFields(err error) []metav1.StatusCause {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || !apierrors.IsInvalid(err) {
		return nil
	}
	if status.ErrStatus.Details == nil {
		return nil
	}
	return status.ErrStatus.Details.Causes
}

// locate follows a field's path as the server spells it, such as spec.ports[1].name.
// It returns the last node on the way that the manifest has.
func locate(n *document.Node, field string) *document.Node {
	field = strings.TrimPrefix(field, ".")
	if subscript, rest, closed := strings.Cut(field, "]"); closed && strings.HasPrefix(subscript, "[") {
		if child := subscripted(n, subscript[1:]); child != nil {
			return locate(child, rest)
		}
		return n
	}
	// A key may hold dots, so the longest that fits is the right one. Keys are sorted, so that is the last.
	var best document.Field
	for _, f := range n.Entries() {
		if startsWithKey(field, f.Key) {
			best = f
		}
	}
	if best.Value == nil {
		return n
	}
	return locate(best.Value, field[len(best.Key):])
}

// startsWithKey reports whether a whole key, and not only a part of one, is the first step of a path.
func startsWithKey(field, key string) bool {
	rest, found := strings.CutPrefix(field, key)
	endsThere := rest == "" || strings.ContainsAny(rest[:1], ".[")
	return found && endsThere
}

// subscripted returns the child that the text between brackets names: an index, a map's key, or a list's key such as name="web".
func subscripted(n *document.Node, subscript string) *document.Node {
	if index, err := strconv.Atoi(subscript); err == nil && n.Is(document.List) {
		return n.At(index)
	}
	key, value, _ := strings.Cut(subscript, "=")
	value, _, _ = strings.Cut(value, ",") // The first of several keys will do.
	for _, item := range n.Elements() {
		if item.GetText(key) == strings.Trim(value, `"`) {
			return item
		}
	}
	return n.Get(subscript)
}
