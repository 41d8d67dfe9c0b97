package applied

import (
	"cmp"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/release"
)

// Since returns the Argo CD Application or Flux Kustomization that has applied an object since a record's revision, or the zero Owner.
//
// It goes by the field managers alone. Labels and annotations prove nothing, since a chart may set them,
// and they stay when a release moves back to Helm.
func Since(running object.Object, record *release.Record) object.Owner {
	tool, when := managed.LastSync(running)
	// The server notes no time for a server-side apply that changes no value, so a sync without one may be recent:
	// https://github.com/kubernetes/apimachinery/blob/v0.37.2/pkg/util/managedfields/internal/managedfieldsupdater.go#L69-L82
	if when != "" && when < deployedAt(running, record) {
		return object.Owner{}
	}
	return groupOf(running, tool)
}

// SyncedBy is Since for an apply at any time.
func SyncedBy(running object.Object) object.Owner {
	tool, _ := managed.LastSync(running)
	return groupOf(running, tool)
}

// groupOf adds the name of the tool's Application or Kustomization, where the object's labels or annotations give it.
func groupOf(running object.Object, tool object.Tool) object.Owner {
	if tool.Name == "" {
		return object.Owner{}
	}
	if owner := ownerOf(running); owner.Tool == tool {
		return owner
	}
	return object.Owner{Tool: tool}
}

// deployedAt returns when the revision was made, in RFC 3339. The revision's own time comes from the user's clock, which may
// be fast. So it is capped by a time of the server's: when Helm stored the record, or when hull last wrote the object.
func deployedAt(running object.Object, record *release.Record) string {
	byClient := record.Revision.Time.UTC().Format(time.RFC3339)
	byServer := cmp.Or(record.Revision.Stored, managed.LastWrite(running, object.Hull), byClient)
	return min(byClient, byServer)
}
