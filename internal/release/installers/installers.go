// Package installers lists the programs whose releases hull can read: hull itself, and Helm.
//
// To add one:
//
//  1. Describe it as an [object.Tool] in data/object/tool.go, and list it there in marking. The engine, which
//     lies below this package, goes by that list to tell whose an object or a field is.
//  2. Write a package beside release/helm that provides a [release.Installer] and a [release.Reader].
//  3. Give it a line in all.
//
// Then list, history, status, drift and watch cover its releases. Only Helm's can be adopted.
//
// kubectl, Argo CD and Flux are not installers in this sense, since they keep no record of a release. See release/applied.
package installers

import (
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/release/store"
)

type installer struct {
	release.Installer
	// newReader is nil for hull, whose records are read through a store.Store.
	newReader func(*kube.Client) release.Reader
}

// all is in order of precedence: where several have a release of one name, the first one counts.
var all = []installer{
	{store.Installer, nil},
	{helm.Installer, helm.NewReader},
}

// ForeignReaders returns a reader for each installer other than hull, in order of precedence.
func ForeignReaders(client *kube.Client) (readers []release.Reader) {
	for _, i := range all {
		if i.newReader != nil {
			readers = append(readers, i.newReader(client))
		}
	}
	return readers
}

// Of returns the installer that a tool is, or the zero Installer.
func Of(tool object.Tool) release.Installer {
	for _, i := range all {
		if i.Tool == tool {
			return i.Installer
		}
	}
	return release.Installer{}
}

// Tools returns the tool of each installer.
func Tools() (tools []object.Tool) {
	for _, i := range all {
		tools = append(tools, i.Tool)
	}
	return tools
}

// Storage returns every place where an installer keeps records.
func Storage() (places []release.Storage) {
	for _, i := range all {
		places = append(places, i.Storage...)
	}
	return places
}

// IsRecord reports whether an object is a part of any installer's record.
func IsRecord(o object.Object) bool {
	return slices.ContainsFunc(all, func(i installer) bool { return i.IsRecord(o) })
}
