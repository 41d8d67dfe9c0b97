package controller

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path"

	"github.com/Masterminds/semver/v3"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/load"
)

// withPackage opens the object's package, checks its version, and calls use with it.
func (p *pass) withPackage(ctx context.Context, in input, use func(source.Source) error) error {
	if in.poll != nil {
		src, err := p.openRemote(ctx, in)
		if err != nil {
			return err
		}
		return p.useIfVersionFits(src, use)
	}

	spec := p.object.Spec
	if spec.Verify != nil || spec.SecretRef != nil {
		return errors.New("verify and secretRef are only for a remote package")
	}
	root, err := os.OpenRoot(p.PackageRoot)
	if err != nil {
		p.debug("%v", err)
		return notUnderRoot(spec.Package)
	}
	defer root.Close() // A package reads files while it renders too, so the root stays open until use returns.
	src, err := openUnder(ctx, root, spec.Package)
	if err != nil {
		return err
	}
	return p.useIfVersionFits(src, use)
}

// openUnder opens a package that can read only through root, which follows no path or link out of its directory.
func openUnder(ctx context.Context, root *os.Root, name string) (source.Source, error) {
	dir := path.Clean(name)
	if _, err := fs.Stat(root.FS(), dir); err != nil {
		return nil, notUnderRoot(name)
	}
	return load.Finder{}.Open(ctx, load.Spec{Address: dir, Confined: &load.Confined{FS: root.FS(), Path: dir}})
}

// notUnderRoot is the same error for every cause, so that a tenant learns nothing of the files outside the root.
func notUnderRoot(name string) error {
	return fmt.Errorf("package %q does not exist under allowlisted root", name)
}

func (p *pass) useIfVersionFits(src source.Source, use func(source.Source) error) error {
	if err := checkVersion(src.Package(), p.object.Spec.Version); err != nil {
		return err
	}
	return use(src)
}

// checkVersion holds a package's own version to spec.version. That is stricter than load.Spec's Version,
// which lets an OCI tag or a git ref stand for a package of any version.
func checkVersion(pkg release.Package, wanted string) error {
	if wanted == "" {
		return nil
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return fmt.Errorf("spec.version: %w", err)
	}
	version, err := semver.NewVersion(pkg.Version)
	if err != nil || !constraint.Check(version) {
		return fmt.Errorf("package %s has version %s, which does not meet %q", pkg.Name, pkg.Version, wanted)
	}
	return nil
}

// notePackages updates the digest of the package root. That covers the whole root, since a package's
// layers can be anywhere in it. So a change to another package costs a release one render, but no revision.
func (r *reconciler) notePackages() {
	if !r.FollowPackages {
		return
	}
	hash := fnv.New64()
	root := os.DirFS(r.PackageRoot)
	_ = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil { // What cannot be read fails the release that needs it.
			return nil
		}
		if entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			target, _ := fs.ReadLink(root, name)
			fmt.Fprintln(hash, name, target, info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	r.packages.Store(hash.Sum64())
}
