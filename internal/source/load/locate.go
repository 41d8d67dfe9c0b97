package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/fetch/signature"
)

// Locate returns where a package's files are, after any download and check of signatures.
// The location also decides what else the package can read and fetch.
func (f Finder) Locate(ctx context.Context, spec Spec) (fetch.Location, error) {
	switch {
	case spec.Confined != nil:
		return locateConfined(spec)
	case spec.Fetched != nil:
		at, err := f.locateFetched(ctx, *spec.Fetched, spec.Address)
		at.Upstream = spec.upstream
		return at, err
	case f.Fetches(spec):
		return f.locateRemote(ctx, spec.request(), spec.Address)
	case spec.Signed:
		return f.locateSigned(ctx, spec.Address)
	}
	return f.locateLocal(ctx, spec.Address)
}

// Fetches reports whether a package has to be downloaded.
func (f Finder) Fetches(spec Spec) bool { return spec.Repository != "" || f.IsRemote(spec.Address) }

// IsRemote reports whether an address leads beyond this machine. REPO/NAME does
// if that repository has been added, and no such path exists.
func (f Finder) IsRemote(address string) bool {
	if registry.IsRemote(address) {
		return true
	}
	repository, name, _ := strings.Cut(address, "/")
	if name == "" || exists(address) {
		return false
	}
	_, err := f.Repository(repository)
	return !errors.Is(err, registry.ErrNoRepository)
}

// Host returns the host of the registry or repository that a package comes from, or "".
func (f Finder) Host(spec Spec) string {
	address := spec.request().Source
	if registry.IsRemote(address) {
		return registry.HostOf(address)
	}
	name, _, _ := strings.Cut(address, "/")
	repository, _ := f.Repository(name) // A local path has none, and so no host.
	return registry.HostOf(repository.URL)
}

// locateConfined gives the location no Fetch, so the package's remote dependencies are refused.
func locateConfined(spec Spec) (fetch.Location, error) {
	if spec.Signed {
		return fetch.Location{}, fmt.Errorf("%s cannot be verified, because it is read from a confined folder", spec.Address)
	}
	return fetch.Location{FS: spec.Confined.FS, Dir: spec.Confined.Path, Name: spec.Address}, nil
}

func (f Finder) locateLocal(ctx context.Context, path string) (fetch.Location, error) {
	at, err := fetch.Local(path)
	if err != nil {
		return at, err
	}
	at.Fetch = f.fetcher(ctx)
	return at.Unpacked()
}

// locateSigned checks an archive of this machine against its provenance file.
// The package is then read from the very bytes that were checked.
func (f Finder) locateSigned(ctx context.Context, file string) (fetch.Location, error) {
	if len(f.Trust.Keys) > 0 {
		return fetch.Location{}, fmt.Errorf("%s: %w", file, registry.ErrNotOCI)
	}
	if !isFile(file) {
		return fetch.Location{}, fmt.Errorf("cannot verify %s, because it is not an archive", file)
	}
	fetched, err := readArchive(file)
	if err != nil {
		return fetch.Location{}, err
	}
	if err := f.Trust.Check(&fetched, filepath.Base(file)); err != nil {
		return fetch.Location{}, fmt.Errorf("%s: %w", file, err)
	}
	return f.locateFetched(ctx, fetched, file)
}

func (f Finder) locateRemote(ctx context.Context, request registry.Request, name string) (fetch.Location, error) {
	fetched, err := f.Fetch(ctx, request)
	if err != nil {
		return fetch.Location{}, err
	}
	at, err := f.locateFetched(ctx, fetched, name)
	at.Upstream = f.upstreamOf(request)
	return at, err
}

// locateFetched returns a location that holds only the archive or the git checkout, so that the
// package cannot read this machine's files. Name is for messages.
func (f Finder) locateFetched(ctx context.Context, fetched registry.Fetched, name string) (at fetch.Location, err error) {
	at = fetch.Location{
		Dir:    ".",
		Name:   strings.Replace(registry.Redacted(name), "://", ":", 1), // The name is joined like a path, which would halve the slashes.
		Origin: fetched.Digest + fetched.Commit,
		From:   fetched.From,
		Fetch:  f.fetcher(ctx),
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

// fetcher returns the function with which a package gets its remote dependencies.
func (f Finder) fetcher(ctx context.Context) fetch.Fetcher {
	return func(request registry.Request) (fetch.Location, error) {
		return f.locateRemote(ctx, request, request.Name)
	}
}

// remoteOnly keeps a downloaded package from reading a git repository on this machine.
func remoteOnly(fetcher fetch.Fetcher) fetch.Fetcher {
	return func(request registry.Request) (fetch.Location, error) {
		if registry.IsLocalGit(request.Source) {
			return fetch.Location{}, fmt.Errorf("a downloaded package may not read %s, which is on this machine", request.Source)
		}
		return fetcher(request)
	}
}

// readArchive reads an archive of this machine, and the provenance file beside it if there is one.
func readArchive(file string) (registry.Fetched, error) {
	provenance, err := os.ReadFile(file + signature.Extension)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return registry.Fetched{}, err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return registry.Fetched{}, err
	}
	digest := registry.Digest(data)
	return registry.Fetched{
		Archive: data, Digest: digest, Provenance: provenance, Local: true,
		From: release.Origin{Address: filepath.Base(file), Digest: digest},
	}, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
