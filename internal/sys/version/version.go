// Package version says which build this is.
package version

import "runtime/debug"

// String returns the version that Go stamped from the module or from git: a
// tag, or a pseudo-version that ends in the commit. With -buildvcs=false it is "(devel)".
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
