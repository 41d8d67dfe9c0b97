package apply

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube/message"
)

// Refusal is a write that the server does not take. Its text may echo a secret.
type Refusal struct {
	Step      *plan.Step
	Err       error
	Objection plan.Objection
}

func (r *Refusal) Unwrap() error { return r.Err }

// Error has a line for each field at fault, behind its place in the template.
func (r *Refusal) Error() string {
	var lines []string
	for _, c := range causes(r.Err) {
		at := locate(r.Step.Package.Node, c.field).Position()
		lines = append(lines, document.Errorf(at, "%s: %s", r.Step.Ref, document.Printable(c.text)).Error())
	}
	return strings.Join(lines, "\n")
}

// Cause is Error without the object and its place.
func (r *Refusal) Cause() string {
	var lines []string
	for _, c := range causes(r.Err) {
		lines = append(lines, c.text)
	}
	return strings.Join(lines, "\n")
}

type cause struct {
	field, text string
}

func causes(err error) []cause {
	var found []cause
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsInvalid(err) && status.ErrStatus.Details != nil {
		for _, c := range status.ErrStatus.Details.Causes {
			found = append(found, cause{c.Field, strings.TrimPrefix(c.Field+": "+message.WithoutDump(c.Message), ": ")})
		}
	}
	for _, e := range message.SchemaErrors(err.Error()) {
		found = append(found, cause{e.Field, e.Field + ": " + e.Problem})
	}
	if found == nil {
		return []cause{{text: message.WithoutDump(err.Error())}}
	}
	return found
}

// locate follows a field as the server spells it, and returns the last node on
// the way that the manifest has.
func locate(n *document.Node, field string) *document.Node {
	field = strings.TrimPrefix(field, ".")
	if inside, rest, closed := strings.Cut(strings.TrimPrefix(field, "["), "]"); closed && strings.HasPrefix(field, "[") {
		if child := bracketed(n, inside); child != nil {
			return locate(child, rest)
		}
		return n
	}
	// A key may hold dots, so the longest that fits is the one. Keys are sorted, so that is the last.
	var best document.Field
	for _, f := range n.Entries() {
		if rest, ok := strings.CutPrefix(field, f.Key); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			best = f
		}
	}
	if best.Value == nil {
		return n
	}
	return locate(best.Value, field[len(best.Key):])
}

// bracketed reads [2], [a-key] and [name="web",protocol="TCP"].
func bracketed(n *document.Node, inside string) *document.Node {
	if index, err := strconv.Atoi(inside); err == nil && n.Is(document.List) {
		return n.At(index)
	}
	key, value, _ := strings.Cut(inside, "=")
	value, _, _ = strings.Cut(value, ",")
	for _, item := range n.Elements() {
		if item.GetText(key) == strings.Trim(value, `"`) {
			return item
		}
	}
	return n.Get(inside)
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
