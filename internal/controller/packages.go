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

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/load"
)

// withPackage loads the object's package. Every read of a local one, then and while use runs,
// goes through an os.Root, which follows no path or link out of the directory.
func (p *pass) withPackage(ctx context.Context, in input, use func(source.Source) error) error {
	checked := func(src source.Source, err error) error {
		if err == nil {
			err = checkVersion(src, p.object.Spec.Version)
		}
		if err != nil {
			return err
		}
		return use(src)
	}
	if in.poll != nil {
		return checked(p.loadRemote(ctx, in))
	} else if p.object.Spec.Verify != nil || p.object.Spec.SecretRef != nil {
		return errors.New("verify and secretRef are only for a remote package")
	}
	name := p.object.Spec.Package
	// One message for every case, so that it tells nothing of what is outside.
	absent := fmt.Errorf("package %q does not exist under allowlisted root", name)
	root, err := os.OpenRoot(p.PackageRoot)
	if err != nil {
		p.debug("%v", err)
		return absent
	}
	defer root.Close()
	at := fetch.Location{FS: root.FS(), Dir: path.Clean(name), Name: path.Clean(name)}
	if _, err := fs.Stat(at.FS, at.Dir); err != nil {
		return absent
	}

	return checked(load.Load(at))
}

func checkVersion(src source.Source, wanted string) error {
	if wanted == "" {
		return nil
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return fmt.Errorf("spec.version: %w", err)
	}
	if version, err := semver.NewVersion(src.Package().Version); err != nil || !constraint.Check(version) {
		return fmt.Errorf("package %s has version %s, which does not meet %q", src.Package().Name, src.Package().Version, wanted)
	}
	return nil
}

// notePackages looks at the whole root, since a package's layers can be anywhere
// in it. A change elsewhere costs a release one render, and no revision.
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
