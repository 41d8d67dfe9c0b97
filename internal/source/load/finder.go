package load

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/fetch/signature"
)

// Finder finds packages on this machine and beyond it.
type Finder struct {
	*registry.Client
}

// Spec names a package.
type Spec struct {
	// Address is a directory, an archive, REPO/NAME, or an oci://, git:: or http(s):// address.
	Address string
	// Version is a constraint or, for git, a ref.
	Version string
	// Repository, if set, is the address of the repository in which Address is a name.
	Repository string
	// Prereleases lets the newest version be one, where Version is empty.
	Prereleases bool
	// Manifests lets what is no package be a kustomization, a folder of manifests or one file.
	Manifests bool
	// Signed holds a package on this machine to the client's Trust too.
	Signed bool
}

// Locate returns where a package's files are.
func (f Finder) Locate(ctx context.Context, spec Spec) (fetch.Location, error) {
	if !f.Fetches(spec) && !spec.Signed {
		at, err := fetch.Local(spec.Address)
		if err != nil {
			return at, err
		}
		at.Fetch = f.fetcher(ctx)
		return at.Unpacked()
	}
	fetched, err := f.obtain(ctx, spec)
	if err != nil {
		return fetch.Location{}, err
	}
	return f.locationOf(ctx, fetched, spec.Address)
}

// obtain fetches a package, or reads and checks an archive of this machine.
func (f Finder) obtain(ctx context.Context, spec Spec) (fetched registry.Fetched, err error) {
	switch {
	case f.Fetches(spec):
		return f.Fetch(ctx, spec.request())
	case len(f.Trust.Keys) > 0:
		return fetched, fmt.Errorf("%s: %w", spec.Address, registry.ErrNotOCI)
	case !isFile(spec.Address):
		return fetched, fmt.Errorf("%s is no archive, and only an archive can be verified", spec.Address)
	}
	if fetched, err = readArchive(spec.Address); err != nil {
		return fetched, err
	}
	if err := f.Trust.Check(&fetched, filepath.Base(spec.Address)); err != nil {
		return fetched, fmt.Errorf("%s: %w", spec.Address, err)
	}
	return fetched, nil
}

// readArchive also reads the provenance file beside it, if there is one.
func readArchive(file string) (fetched registry.Fetched, err error) {
	if fetched.Provenance, err = os.ReadFile(file + signature.Extension); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fetched, err
	}
	fetched.Archive, err = os.ReadFile(file)
	fetched.Digest, fetched.Local = registry.Digest(fetched.Archive), true
	fetched.From = release.Origin{Address: filepath.Base(file), Digest: fetched.Digest}
	return fetched, err
}

// Fetches reports whether a package comes from beyond this machine.
func (f Finder) Fetches(spec Spec) bool { return spec.Repository != "" || f.IsRemote(spec.Address) }

func (s Spec) request() registry.Request {
	if s.Prereleases && !strings.HasPrefix(s.Address, "git::") {
		s.Version = cmp.Or(s.Version, registry.AnyVersion)
	}
	switch {
	case strings.HasPrefix(s.Repository, "oci://"):
		return registry.Request{Source: strings.TrimSuffix(s.Repository, "/") + "/" + s.Address, Version: s.Version}
	case s.Repository != "":
		return registry.Request{Source: s.Repository, Name: s.Address, Version: s.Version}
	case strings.HasPrefix(s.Address, "git::"):
		return registry.Request{Source: s.Address, Ref: s.Version}
	}
	return registry.Request{Source: s.Address, Version: s.Version}
}

// Host returns that of the registry or repository which the package comes from, or "".
func (f Finder) Host(spec Spec) string {
	address := spec.request().Source
	if name, _, _ := strings.Cut(address, "/"); !registry.IsRemote(address) {
		r, _ := f.Repository(name)
		address = r.URL
	}
	return registry.HostOf(address)
}

// check refuses a package of another version than was asked for.
func (s Spec) check(src source.Source) error {
	// A git ref, or a tag that was given as the version, need not be the package's version.
	address := s.request().Source
	last := path.Base(address)
	byTag := strings.HasPrefix(address, "oci://") && (!strings.Contains(last, ":") || strings.HasSuffix(last, ":"+s.Version))
	if has := src.Package().Version; s.Version != "" && !byTag && !strings.HasPrefix(address, "git::") && !registry.Meets(has, s.Version) {
		return fmt.Errorf("%s has version %s, which does not meet %q", registry.Redacted(s.Address), has, s.Version)
	}
	return nil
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
func (f Finder) Open(ctx context.Context, spec Spec) (source.Source, error) {
	at, err := f.Locate(ctx, spec)
	if err != nil {
		return nil, err
	}
	load := Load
	if spec.Manifests {
		load = OrManifests
	}
	src, err := load(at)
	if err != nil {
		return nil, err
	}
	return src, cmp.Or(checkTag(src.Package()), spec.check(src))
}

// FetchSource loads a remote package.
func (f Finder) FetchSource(ctx context.Context, request registry.Request) (source.Source, registry.Fetched, error) {
	fetched, err := f.Fetch(ctx, request)
	if err != nil {
		return nil, fetched, err
	}
	src, err := f.LoadFetched(ctx, fetched, cmp.Or(request.Name, request.Source))
	return src, fetched, err
}

// LoadFetched loads a package that has been fetched. Name is for messages.
func (f Finder) LoadFetched(ctx context.Context, fetched registry.Fetched, name string) (source.Source, error) {
	at, err := f.locationOf(ctx, fetched, name)
	if err != nil {
		return nil, err
	}
	src, err := Load(at)
	if err != nil {
		return nil, err
	}
	return src, checkTag(src.Package())
}

// checkTag keeps whoever can push from passing an old, signed version off as a new one.
func checkTag(p release.Package) error {
	_, tag, _ := strings.Cut(path.Base(p.Source.Address), ":")
	tagged, err := semver.StrictNewVersion(strings.TrimPrefix(strings.ReplaceAll(tag, "_", "+"), "v"))
	if own, _ := semver.NewVersion(p.Version); p.Source.Signer != "" && err == nil && (own == nil || !own.Equal(tagged)) {
		return fmt.Errorf("%s holds version %s, and that is what was signed", p.Source.Address, document.Printable(p.Version))
	}
	return nil
}

func (f Finder) fetcher(ctx context.Context) fetch.Fetcher {
	return func(request registry.Request) (fetch.Location, error) {
		fetched, err := f.Fetch(ctx, request)
		if err != nil {
			return fetch.Location{}, err
		}
		return f.locationOf(ctx, fetched, request.Name)
	}
}

// remoteOnly keeps a downloaded package from reading a repository on this machine.
func remoteOnly(fetcher fetch.Fetcher) fetch.Fetcher {
	return func(request registry.Request) (fetch.Location, error) {
		if registry.IsLocalGit(request.Source) {
			return fetch.Location{}, fmt.Errorf("a downloaded package may not read %s, which is on this machine", request.Source)
		}
		return fetcher(request)
	}
}

// locationOf gives a fetched package no way to this machine's files.
func (f Finder) locationOf(ctx context.Context, fetched registry.Fetched, name string) (at fetch.Location, err error) {
	at = fetch.Location{
		Dir: ".", Name: strings.Replace(registry.Redacted(name), "://", ":", 1),
		Origin: fetched.Digest + fetched.Commit, From: fetched.From, Fetch: f.fetcher(ctx),
	}
	if !fetched.Local {
		at.Fetch = remoteOnly(at.Fetch)
	}
	if fetched.Archive != nil {
		at.Packed = true
		at.FS, err = archive.Unpack(bytes.NewReader(fetched.Archive))
		return at, err
	}
	root, err := os.OpenRoot(fetched.Checkout) // It stays open for as long as the package is in use.
	if err != nil {
		return at, err
	}
	at.FS = root.FS()
	at.Dir = fetched.Subdir
	return at, nil
}
