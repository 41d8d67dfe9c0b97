package patch

import (
	"errors"
	"regexp"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
)

// target selects the objects of a patch.
type target struct {
	manifest.Target
	// written is the target as the user wrote it, for messages.
	written *document.Node
}

// targetOf returns the target of a strategic merge that names its own object.
func targetOf(o object.Object) *document.Node {
	return object.Object{}.SetText(o.Kind(), "kind").SetText(regexp.QuoteMeta(o.Name()), "name").
		SetText(o.Namespace(), "namespace").SetText(regexp.QuoteMeta(o.ID().Group), "group").Node
}

func parseTarget(written *document.Node) (target, error) {
	t := target{manifest.NewTarget(), written}
	for _, f := range written.Entries() {
		if err := t.Add(f); err != nil {
			return t, err
		}
	}
	if t.IsEmpty() {
		return t, errors.New("the target is empty; for every object, write name: .*")
	}
	return t, nil
}

func (t target) String() string { return "object like " + t.written.String() }
