package outdated

import (
	"cmp"
	"fmt"
	"strings"

	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/source/fetch/registry"
)

// Source is a place that has the versions of one package.
type Source struct {
	// Address is that of an HTTP repository, or of the package in an OCI registry. It may hold credentials.
	Address string
	// Name is the package's in an HTTP repository, and Alias the user's name for that repository, if it has one.
	Name, Alias string
}

func (s Source) isOCI() bool { return registry.IsOCI(s.Address) }

// String returns the source as --source takes it, with no credentials.
func (s Source) String() string {
	if s.Alias != "" {
		return s.Alias + "/" + s.Name
	}
	return registry.Redacted(s.Address)
}

func (s Source) repository() string {
	if s.isOCI() {
		return ""
	}
	return registry.Redacted(s.Address)
}

// title names the repository in a sentence.
func (s Source) title() string {
	return "the repository " + cmp.Or(s.Alias, registry.Redacted(s.Address))
}

// SourceAt returns the source of a package in a repository or a registry. An OCI address is that of the package itself.
func SourceAt(address, alias, name string) Source {
	if registry.IsOCI(address) {
		address, _ = registry.SplitTag(strings.TrimSuffix(address, "/"))
		return Source{Address: address}
	}
	return Source{Address: address, Alias: alias, Name: name}
}

// Locate reads an oci:// address, REPO/NAME, or the name or address of an HTTP repository that has a package of that name.
func (c *Catalog) Locate(text, name string) (Source, error) {
	path, _, _ := strings.Cut(text, "?")
	switch {
	case registry.IsGit(text):
		return Source{}, errGit
	case archive.HasExtension(path):
		return Source{}, errArchive
	case registry.IsRemote(text):
		return SourceAt(text, "", name), nil
	}
	alias, inRepository, _ := strings.Cut(text, "/")
	repository, err := c.Finder.Repository(alias)
	if err != nil {
		return Source{}, fmt.Errorf("find %s: %w", registry.Redacted(text), err)
	}
	return SourceAt(repository.URL, alias, cmp.Or(inRepository, name)), nil
}
