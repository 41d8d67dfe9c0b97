package drift

import (
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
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
	return document.Printable("the " + owner.Tool.Unit + " " + owner.Name)
}

// Synced reports whether Argo CD or Flux has applied the object since its state was recorded.
func (v Views) Synced() bool { return v.SyncedBy.Tool.Name != "" }

// TakenOver reports whether the object is Argo CD's or Flux's by now. A Namespace or a CRD never is, since tools share those.
func (v Views) TakenOver() bool {
	shared := object.Namespace.Is(v.Running) || object.CRD.Is(v.Running)
	return v.Synced() && !shared
}

// Outdates reports whether the object makes the record outdated: it is on record, and has been taken over.
func (v Views) Outdates() bool { return v.State.Exists() && v.TakenOver() }

// TakeoverOf describes the objects that make the record outdated. It returns nil if there are none.
func TakeoverOf(objects []Views) *Takeover {
	taken := slices.DeleteFunc(slices.Clone(objects), func(v Views) bool { return !v.Outdates() })
	if len(taken) == 0 {
		return nil
	}
	slices.SortFunc(taken, byID)
	t := &Takeover{Tool: taken[0].SyncedBy.Tool, Name: taken[0].SyncedBy.Name}
	for _, v := range taken {
		t.Objects = append(t.Objects, v.Ref())
		if v.SyncedBy.Name != t.Name || v.SyncedBy.Tool != t.Tool {
			t.Name = ""
		}
	}
	return t
}

// Owner returns the release that the running object's marks name.
//
// Helm takes an object over without removing hull's marks. So where Helm has put
// its own beside them, and hull has not written since, the object is Helm's.
func (v Views) Owner() (object.Owner, bool) {
	helmMark := object.Helm.Marks.Name
	markedByHelmSince := v.Running.Annotation(helmMark) != "" && v.State.Annotation(helmMark) == ""
	if !markedByHelmSince {
		return v.Running.Owner()
	}
	helmWrote := managed.LastWrite(v.Running, object.Helm)
	if helmWrote != "" && helmWrote >= managed.LastWrite(v.Running, object.Hull) {
		return object.Hull.Unmark(v.Running).Owner()
	}
	return v.Running.Owner()
}
