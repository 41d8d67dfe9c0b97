package pods

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// Where a release's record is another tool's, the overwrites of a ConfigMap or a Secret go into a notes object. So that
// tool's own objects come back exactly as they were. The notes object is of the same kind, so that the
// same people can read it, and is owned by what it is about, so that Kubernetes deletes it with that.

const (
	notesPrefix     = "hull.notes."
	notesAnnotation = "hull.dev/overwritten"
)

// NotesRef names the notes object of a running ConfigMap or Secret.
func NotesRef(config object.Object) object.Ref {
	ref := config.Ref()
	ref.Name = notesPrefix + config.UID()
	return ref
}

// NotesObject returns the object that holds a ConfigMap's or a Secret's overwrites.
func NotesObject(config object.Object, notes []release.Overwrite) object.Object {
	owner := object.Object{}.SetText(config.APIVersion(), "apiVersion").SetText(config.Kind(), "kind").
		SetText(config.Name(), "name").SetText(config.UID(), "uid")
	return NotesRef(config).Object().
		Set(document.NewList(owner.Node), "metadata", "ownerReferences").
		SetText(encode(notes), "metadata", "annotations", notesAnnotation)
}

// NotesIn returns the overwrites in a notes object. One that does not exist, or does not parse, has none.
func NotesIn(o object.Object) (notes []release.Overwrite) {
	if err := json.Unmarshal([]byte(o.Annotation(notesAnnotation)), &notes); err != nil {
		return nil
	}
	subject, _ := SubjectOfNotes(o)
	return slices.DeleteFunc(notes, func(note release.Overwrite) bool { return note.ID() != subject })
}

// SubjectOfNotes returns what a notes object is about. It needs only the metadata. Found is false for any other object.
func SubjectOfNotes(o object.Object) (id object.ID, found bool) {
	if !strings.HasPrefix(o.Name(), notesPrefix) || !IsConfig(o.ID()) {
		return object.ID{}, false
	}
	id = o.ID()
	id.Name = o.Get("metadata", "ownerReferences").At(0).GetText("name")
	return id, true
}

// MayHaveNotes returns the ConfigMaps and Secrets that were written after one of the pods' containers had read them.
// Only their notes can matter, and there is seldom any.
func (h *History) MayHaveNotes(pods []Pod) (configs []object.Object) {
	for id, config := range h.Running {
		readBefore := func(p Pod) bool {
			return slices.ContainsFunc(p.containers, func(c container) bool {
				usesIt := slices.ContainsFunc(c.uses, func(u use) bool { return u.config == id })
				return usesIt && p.mayPredate(c, config)
			})
		}
		if config.Exists() && slices.ContainsFunc(pods, readBefore) {
			configs = append(configs, config)
		}
	}
	return configs
}

func encode(notes []release.Overwrite) string {
	data, _ := json.Marshal(notes) // They hold only names and times.
	return string(data)
}
