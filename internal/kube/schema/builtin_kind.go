package schema

import "hull.dev/hull/internal/data/object"

// IsBuiltin reports whether Kubernetes itself serves a kind, in any version.
func IsBuiltin(kind object.GroupKind) bool {
	_, isListed := builtinKinds().clusterScoped[kind]
	return isListed
}
