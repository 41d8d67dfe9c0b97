package load

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
)

// Spec says where a package is, and what may be done to open it.
type Spec struct {
	// Address is a directory, an archive, REPO/NAME, or an oci://, git:: or http(s):// address.
	// With Confined or Fetched, it only names the package in messages.
	Address string
	// Version is a constraint or, for git, a ref.
	Version string
	// Repository, if set, is the address of the repository in which Address is a name.
	Repository string
	// Prereleases lets the newest version be a pre-release, where Version is empty.
	Prereleases bool

	// Confined, if set, is where a package is that the caller does not trust.
	Confined *Confined
	// Fetched, if set, is a download that the caller has made and verified already.
	Fetched *registry.Fetched

	// Manifests also accepts a kustomization, a folder of manifests or one file of them.
	Manifests bool
	// Signed asks a package on this machine for the signatures that the client asks of downloads.
	Signed bool
	// FetchMissing, if set, fetches the dependencies that a local package lacks, in these versions.
	// That writes to the package's directory.
	FetchMissing *source.Versions
	// Subcharts is for a chart in a folder.
	Subcharts Subcharts

	// upstream is where Fetched came from, if that is known.
	upstream fetch.Upstream
}

// Subcharts says what to do about a charts/ folder that may be out of date.
type Subcharts int

const (
	// AnySubcharts takes what is there.
	AnySubcharts Subcharts = iota
	// CheckedSubcharts takes what is there too, as Helm does, and warns of what is stale.
	CheckedSubcharts
	// CurrentSubcharts builds the dependencies, as helmfile does. It downloads even for a confined chart, and then writes nothing.
	CurrentSubcharts
)

// Confined is a path in a file system. The package there can read nothing outside that file system, and
// fetch nothing. Use the FS of an [os.Root], since [os.DirFS] follows links that lead out of it.
type Confined struct {
	FS   fs.FS
	Path string
}

// request returns what the registry client is asked for.
func (s Spec) request() registry.Request {
	version := s.Version
	if s.Prereleases && !registry.IsGit(s.Address) {
		version = cmp.Or(version, registry.AnyVersion)
	}
	switch {
	case registry.IsOCI(s.Repository):
		return registry.Request{Source: strings.TrimSuffix(s.Repository, "/") + "/" + s.Address, Version: version}
	case s.Repository != "":
		return registry.Request{Source: s.Repository, Name: s.Address, Version: version}
	case registry.IsGit(s.Address):
		return registry.Request{Source: s.Address, Ref: version}
	}
	return registry.Request{Source: s.Address, Version: version}
}

// checkVersion refuses a package whose own version is not what was asked for.
func (s Spec) checkVersion(version string) error {
	if s.Version == "" || s.versionIsRef() {
		return nil
	}
	if !registry.Meets(version, s.Version) {
		return fmt.Errorf("%s has version %s, which does not meet %q", registry.Redacted(s.Address), version, s.Version)
	}
	return nil
}

// versionIsRef reports whether Version picks a git ref or an OCI tag. Such a name need not be the package's version.
func (s Spec) versionIsRef() bool {
	address := s.request().Source
	if !registry.IsOCI(address) {
		return registry.IsGit(address)
	}
	name := path.Base(address)
	hasOwnTag := strings.Contains(name, ":")
	return !hasOwnTag || strings.HasSuffix(name, ":"+s.Version)
}
