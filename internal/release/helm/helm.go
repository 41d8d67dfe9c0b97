// Package helm reads the releases of Helm 3 and 4 from Helm's own records, and presents them in the types
// of hull's. It does not link Helm.
//
// Helm keeps each revision in a Secret or a ConfigMap of its own, here called a holder, and finds the holders
// by their label owner=helm. When hull adopts a release, it hides the release from Helm by changing that label.
// To undo the adoption, it exports its own revisions as holders, and changes the label back.
package helm

import (
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

const (
	// visible and hidden are the values of a holder's label "owner".
	visible = "helm"
	hidden  = "adopted-by-hull"

	holderPrefix = "sh.helm.release.v1."
)

// Installer describes Helm's records. They are in Secrets, unless HELM_DRIVER says otherwise.
var Installer = release.Installer{
	Tool: object.Helm,
	Storage: []release.Storage{
		{APIVersion: "v1", Kind: "Secret", Selector: "owner=" + visible, NameLabel: "name"},
		{APIVersion: "v1", Kind: "ConfigMap", Selector: "owner=" + visible, NameLabel: "name", Optional: true},
	},
	IsRecord: isHolder,
	DriverOf: driverOf,
}

// OwnLabels are the labels that Helm sets on its records. Any others are the user's.
var OwnLabels = []string{"name", "owner", "status", "version", "createdAt", "modifiedAt"}

// isHolder also accepts a holder that is hidden from Helm.
func isHolder(o object.Object) bool {
	return strings.HasPrefix(o.Name(), holderPrefix) && o.Label("owner") != ""
}

func ownerOf(holder object.Object) object.Owner {
	return object.Owner{Tool: object.Helm, Namespace: holder.Namespace(), Name: holder.Label("name")}
}

// revisionOf returns the number of a holder's revision, which Helm calls its version, or 0.
func revisionOf(holder object.Object) int {
	number, _ := strconv.Atoi(holder.Label("version"))
	return number
}
