package watch

import (
	"cmp"
	"hash/maphash"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
)

// stamp is all that is kept of an object to tell that it has changed. It is zero for an object that does not exist.
// It is made from no more than a stream gets, so a stream and a comparison arrive at the same one.
type stamp struct {
	// content changes with every write but those of the status, and version with every write.
	content, version uint64
}

var seed = maphash.MakeSeed()

func stampOf(o object.Object) stamp {
	if !o.Exists() {
		return stamp{}
	}
	if object.ArgoApplication.Is(o) {
		return stampOfApplication(o)
	}
	metadata := o.Get("metadata")
	// The generation counts each write outside the metadata and the status, so what a status write changes can be left out.
	// A kind with no generation, such as ConfigMap, has only its resourceVersion to go by.
	if o.Number("metadata", "generation") > 0 {
		var writers []*document.Node
		for _, entry := range metadata.Get("managedFields").Elements() {
			if entry.GetText("subresource") != "status" {
				writers = append(writers, entry)
			}
		}
		metadata = metadata.With("resourceVersion", nil).With("managedFields", document.NewList(writers...))
	}
	return stamp{content: maphash.Bytes(seed, metadata.AppendFingerprint(nil)), version: maphash.String(seed, o.ResourceVersion())}
}

// stampOfApplication is for a kind with no status subresource, whose generation counts the writes of the status too.
// It leaves out the time that Argo CD writes there every few minutes.
func stampOfApplication(app object.Object) stamp {
	writers := slices.DeleteFunc(slices.Clone(app.Get("metadata", "managedFields").Elements()), func(entry *document.Node) bool {
		return entry.GetText("manager") == managed.ArgoController
	})
	metadata := app.Get("metadata").With("resourceVersion", nil).With("generation", nil).With("managedFields", document.NewList(writers...))
	content := app.Set(metadata, "metadata").With("status", nil).AppendFingerprint(nil)
	status := cmp.Or(app.Get("status"), document.NewMap()).With("reconciledAt", nil)
	return stamp{content: maphash.Bytes(seed, content), version: maphash.Bytes(seed, status.AppendFingerprint(content))}
}
