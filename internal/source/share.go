package source

import (
	"context"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
)

// Packer is a source that can be published as an archive.
type Packer interface {
	// Artifact returns the archive's name, version and metadata, without its bytes.
	Artifact() (registry.Artifact, error)
	// Files returns what goes into the archive, by path.
	Files() (map[string][]byte, error)
	// IndexEntry returns what a repository's index says of the package.
	IndexEntry() (*document.Node, error)
}

// Published is a source that may have come from a repository or a registry.
type Published interface {
	// Upstream is nil if it has not.
	Upstream() fetch.Upstream
}

// Resolver is a source that depends on other packages.
type Resolver interface {
	// Dependencies lists them, and fetches nothing.
	Dependencies() ([]Dependency, error)
	// Resolve fetches them for the package in dir, and writes its lock if that changes.
	Resolve(ctx context.Context, dir string, supplier Supplier, versions Versions) error
}

// Versions says which version of a dependency to take.
type Versions int

const (
	// Newest takes the newest version that fits.
	Newest Versions = iota
	// Locked takes the locked version where it still fits.
	Locked
)

// Supplier fetches packages for a Resolver.
type Supplier interface {
	// FetchSource returns a remote package, and what was fetched for it.
	FetchSource(ctx context.Context, request registry.Request) (Source, registry.Fetched, error)
	// Repository returns the repository that has a name or an address.
	Repository(name string) (registry.Repository, error)
	// Warn tells the user of something that does not stop the work.
	Warn(text string)
}

// Dependency is a layer, a required package or a subchart. Its JSON is a public format.
type Dependency struct {
	Name   string `json:"name"`
	Kind   string `json:"kind"`
	Source string `json:"source"`
	// Wanted is a constraint or a ref, and Locked the version or commit that it was resolved to.
	Wanted string `json:"wanted,omitempty"`
	Locked string `json:"locked,omitempty"`
	// Status is local, locked or unlocked, and for a subchart ok, missing or wrong version.
	Status string `json:"status"`
}
