package drift

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Takeover says that Argo CD or Flux has applied a release's objects since its last revision,
// so that the record no longer tells what should be running. Its JSON is a public format.
type Takeover struct {
	Tool object.Tool `json:"tool"`
	// Name is the Application's or the Kustomization's, if all the objects name the same.
	Name    string       `json:"name,omitempty"`
	Objects []object.Ref `json:"objects"`
}

func (t *Takeover) String() string {
	return fmt.Sprintf("%s has since applied %d of its objects", Applier(object.Owner{Tool: t.Tool, Name: t.Name}), len(t.Objects))
}

// Applier names an Application or a Kustomization or, where that has no name, its tool.
func Applier(owner object.Owner) string {
	if owner.Name == "" {
		return owner.Tool.Title
	}
	return document.Printable(strings.Join([]string{"the", owner.Tool.Unit, owner.Name}, " "))
}

// TakenOver reports whether the object is Argo CD's or Flux's by now. A Namespace or a CRD never is, since tools share those.
func (v Views) TakenOver() bool {
	shared := object.Namespace.Is(v.Running) || object.CRD.Is(v.Running)
	return v.SyncedBy.Tool.Name != "" && !shared
}

// TakeoverOf returns nil unless an object of the state has been taken over.
func TakeoverOf(objects []Views) *Takeover {
	taken := slices.DeleteFunc(slices.Clone(objects), func(v Views) bool { return !v.State.Exists() || !v.TakenOver() })
	if len(taken) == 0 {
		return nil
	}
	slices.SortFunc(taken, func(a, b Views) int { return a.Ref().ID().Compare(b.Ref().ID()) })
	t := &Takeover{Tool: taken[0].SyncedBy.Tool, Name: taken[0].SyncedBy.Name}
	for _, v := range taken {
		t.Objects = append(t.Objects, v.Ref())
		if v.SyncedBy != taken[0].SyncedBy {
			t.Name = ""
		}
	}
	return t
}
