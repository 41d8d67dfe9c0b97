package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"hull.dev/hull/internal/archive"
	"hull.dev/hull/internal/pack"
	"hull.dev/hull/internal/registry"
)

// Finder finds packages on this machine and beyond it.
type Finder struct {
	*registry.Client
}

// Locate returns where a package's files are: a directory, an archive,
// REPO/NAME, or an oci://, git:: or http(s):// address. For git, version is the ref.
func (f Finder) Locate(ctx context.Context, name, version string) (pack.Location, error) {
	if !f.IsRemote(name) {
		at, err := pack.Local(name)
		if err != nil {
			return at, err
		}
		at.Fetch = f.fetcher(ctx, true)
		return at.Unpacked()
	}
	fetched, err := f.Fetch(ctx, requestFor(name, version))
	if err != nil {
		return pack.Location{}, err
	}
	return f.locationOf(ctx, fetched, name)
}

// requestFor returns the request for a remote package as a command line names it.
func requestFor(name, version string) registry.Request {
	if strings.HasPrefix(name, "git::") {
		return registry.Request{Source: name, Ref: version}
	}
	return registry.Request{Source: name, Version: version}
}

// IsRemote takes REPO/NAME for a repository's only where no such path exists.
func (f Finder) IsRemote(name string) bool {
	if registry.IsRemote(name) {
		return true
	}
	repository, inside, _ := strings.Cut(name, "/")
	if _, err := os.Stat(name); err == nil || inside == "" {
		return false
	}
	_, err := f.Repository(repository)
	return !errors.Is(err, registry.ErrNoRepository)
}

// Open loads the package that Locate finds, and checks that it is of the version.
func (f Finder) Open(ctx context.Context, name, version string) (Source, error) {
	at, err := f.Locate(ctx, name, version)
	if err != nil {
		return nil, err
	}
	src, err := Load(at)
	if err != nil {
		return nil, err
	}
	// A registry's tag or a git ref need not be the package's version.
	chosenByName := strings.HasPrefix(name, "git::") || strings.HasPrefix(name, "oci://")
	if has := src.Package().Version; version != "" && !chosenByName && !registry.Meets(has, version) {
		return nil, fmt.Errorf("%s has version %s, which does not meet %q", at.Name, has, version)
	}
	return src, nil
}

func (f Finder) fetcher(ctx context.Context, forLocalPackage bool) pack.Fetcher {
	return func(d pack.Dependency) (pack.Location, error) {
		if !forLocalPackage && registry.IsLocalGit(d.Source) {
			return pack.Location{}, fmt.Errorf("a downloaded package may not read %s, which is on this machine", d.Source)
		}
		fetched, err := f.Fetch(ctx, dependencyRequest(d))
		if err != nil {
			return pack.Location{}, err
		}
		return f.locationOf(ctx, fetched, d.Name)
	}
}

func dependencyRequest(d pack.Dependency) registry.Request {
	return registry.Request{
		Source: d.Source, Name: d.Name, PreferLatest: true,
		Version: cmp.Or(d.Pin.Version, d.Version), Ref: cmp.Or(d.Pin.Commit, d.Ref), Digest: d.Pin.Digest,
	}
}

// locationOf gives a fetched package no way to this machine's files.
func (f Finder) locationOf(ctx context.Context, fetched registry.Fetched, name string) (at pack.Location, err error) {
	at = pack.Location{Dir: ".", Name: strings.Replace(registry.Redacted(name), "://", ":", 1), Origin: fetched.Digest + fetched.Commit, Fetch: f.fetcher(ctx, fetched.Local)}
	if fetched.Archive != nil {
		at.FS, err = archive.Unpack(bytes.NewReader(fetched.Archive))
		return at, err
	}
	root, err := os.OpenRoot(fetched.Checkout) // It stays open for as long as the package is in use.
	if err != nil {
		return at, err
	}
	at.FS, at.Dir = root.FS(), fetched.Subdir
	return at, nil
}
