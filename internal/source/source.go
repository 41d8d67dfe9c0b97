// Package source is what a release is rendered from. The workflows see one
// interface, and never ask what kind of package stands behind it.
package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"hull.dev/hull/internal/chart"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/pack"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/render"
)

// Source is a loaded package.
type Source interface {
	Package() release.Package
	// ReleaseName is the name of a release that is given none.
	ReleaseName() string
	// Environment returns the zero Environment for "".
	Environment(name string) (pack.Environment, error)
	// CheckInstallable refuses a library, and a cluster outside the package's kubeVersion.
	CheckInstallable(kubeVersion string) error
	Render(ctx context.Context, in Input) (*Rendered, error)
}

// Input is everything that a render depends on, apart from the package.
type Input struct {
	Name, Namespace string
	release.Inputs
	Capabilities render.Capabilities
	// Lookup reads the cluster, and is nil without one. With no name it gives a list.
	Lookup func(apiVersion, kind, namespace, name string) (*document.Node, error)
	// Offline says that there is no cluster, so the built-in APIs are assumed.
	Offline bool
	// Trusted lets a chart's values schema refer to files and URLs.
	Trusted bool
	// AllowEnv lets templates read this process's environment.
	AllowEnv bool
	// Generated holds the random values to replay, and Regenerate picks the fields to draw anew.
	Generated  map[string]*document.Node
	Regenerate func(id object.ID, field string) bool

	skew int
}

// Rendered is a revision's content, before its objects have been placed in a cluster.
type Rendered struct {
	release.Content
	// Templates gives the file of each of Objects and CRDs.
	Templates map[object.ID]string
	Requires  []pack.Requirement
}

// Load reads a hull package or a Helm chart through its location's file system, and no other.
func Load(at pack.Location) (Source, error) {
	at, err := at.Unpacked()
	if err != nil {
		return nil, err
	}
	p, err := pack.Load(at)
	if err == nil {
		return hullPackage{p}, nil
	}
	if !errors.Is(err, pack.ErrNotPackage) {
		return nil, err
	}
	if _, absent := fs.Stat(at.FS, path.Join(at.Dir, chart.Manifest)); absent != nil {
		return nil, fmt.Errorf("%w, and no %s", err, chart.Manifest)
	}
	c, err := chart.Load(at.FS, at.Dir, at.Name)
	if err != nil {
		return nil, err
	}
	return helmChart{c}, nil
}
