// Package fetch says where a package's files are, and reads them within limits.
//
// A [Location] is a directory in an fs.FS: the whole disk for a local package, and only
// the archive or the checkout for any other. Every read goes through it, so a package cannot
// reach beyond that file system. The packages below this one bring files from registries,
// git and archives.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/values/sops"
)

const (
	// MaxFiles is the most files and directories that one listing may meet.
	MaxFiles = 50_000
	maxLinks = 40
)

var errOutside = errors.New("the path leads out of the directory that packages are read from")

// Location is where a package is.
type Location struct {
	// FS serves every read of the package, its layers and its profiles.
	FS fs.FS
	// Dir is the package's directory in FS.
	Dir string
	// Name is how Dir is spelt in messages.
	Name string
	// Origin tells one FS from another: an archive's name or digest, or a commit.
	Origin string
	// From is where it was fetched from.
	From release.Origin
	// Packed says that FS is the content of an archive.
	Packed bool
	// Fetch is nil where remote sources are refused.
	Fetch Fetcher
	// Upstream is nil unless the package came from a repository or a registry.
	Upstream Upstream

	// local says that FS is the whole file system of this machine.
	local bool
	// pending is set in a location of Deferred, which has nothing else yet.
	pending func() (Location, error)
}

// Fetcher gets a remote dependency.
type Fetcher func(registry.Request) (Location, error)

// Upstream is the repository or registry that a package came from, and that has its other versions.
type Upstream interface {
	// Locate fetches a version. name is how messages spell it.
	Locate(ctx context.Context, name, version string) (Location, error)
	// Listed returns what a repository's index says of each version, the newest first. A registry has no index.
	Listed(ctx context.Context) []*document.Node
}

// Deferred returns a placeholder. Unpacked calls find for the real location, so nothing is fetched until it is needed.
func Deferred(find func() (Location, error)) Location { return Location{pending: find} }

// IsLocal reports whether the location is a directory of this machine, whose package may read beyond it.
func (l Location) IsLocal() bool { return l.local }

// Decrypter returns own for a local folder, and refuses to decrypt anywhere else. Someone else's
// package could hold a copy of any of the user's encrypted files, and so get at its secrets.
func (l Location) Decrypter(own sops.Decrypter) sops.Decrypter {
	if l.Origin != "" {
		return sops.Refusing("hull decrypts only in a local folder: nothing in an archive or a download, and nothing in the controller")
	}
	return own
}

// Same reports whether two locations are one directory.
func (l Location) Same(other Location) bool { return l.Origin == other.Origin && l.Dir == other.Dir }

// Local returns the location of a directory of this machine. Its layers may be anywhere.
func Local(dir string) (Location, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return Location{}, fmt.Errorf("find %s: %w", dir, err)
	}
	top := filepath.VolumeName(absolute) + string(filepath.Separator)
	return Location{FS: os.DirFS(top), Dir: fromTop(absolute), Name: filepath.ToSlash(dir), local: true}, nil
}

// Canonical returns the location with its links followed, so that ../base means what it means to the shell.
func (l Location) Canonical() (Location, error) {
	dir, err := l.Resolve(".")
	if path.IsAbs(l.Dir) {
		err = errOutside
	}
	if err != nil {
		return l, l.ErrorAt(".", err)
	}
	l.Dir = dir
	return l, nil
}

// Unpacked returns the location of an archive's content, and any other location as it is.
func (l Location) Unpacked() (Location, error) {
	if l.pending != nil {
		found, err := l.pending()
		if err != nil {
			return l, err
		}
		l = found
	}
	if !archive.HasExtension(l.Dir) {
		return l, nil
	}
	info, err := l.Stat(".")
	if err != nil {
		return l, err
	}
	if info == nil || !info.Mode().IsRegular() { // A directory may be called web.tgz too.
		return l, nil
	}
	file, err := l.FS.Open(l.Dir)
	if err != nil {
		return l, l.ErrorAt(".", err)
	}
	defer file.Close()
	files, err := archive.Unpack(file)
	if err != nil {
		return l, l.ErrorAt(".", err)
	}
	return Location{FS: files, Dir: ".", Name: l.Name, Origin: l.Origin + "/" + l.Dir, Packed: true, From: l.From, Fetch: l.Fetch}, nil
}

// fromTop turns an absolute path into one within the file system of Local.
func fromTop(absolute string) string {
	return path.Join(".", filepath.ToSlash(absolute[len(filepath.VolumeName(absolute)):]))
}

// Spell returns the name that messages give a path of the package.
func (l Location) Spell(name string) string { return path.Join(l.Name, name) }

// ErrorAt returns err as an error about a file of the package. It names that file as the user knows it, and not by its path in FS.
func (l Location) ErrorAt(name string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &document.Error{At: document.Position{File: l.Spell(name)}, Err: err}
}

// Join returns the location of a path that the package names.
func (l Location) Join(name string) (Location, error) {
	switch {
	case !filepath.IsAbs(name):
		l.Dir, l.Name = path.Join(l.Dir, name), l.Spell(name)
	case l.local:
		at, err := Local(name)
		at.Fetch = l.Fetch
		return at, err
	default:
		return l, errOutside
	}
	if !fs.ValidPath(l.Dir) {
		return l, errOutside
	}
	return l, nil
}

// Resolve follows the symbolic links in a path of the package, and returns its
// path in FS. What does not exist is taken as written.
func (l Location) Resolve(name string) (string, error) {
	resolved := "."
	rest := l.Dir + "/" + name
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(resolved, part)
		if !fs.ValidPath(next) {
			return "", errOutside
		}
		target, err := fs.ReadLink(l.FS, next)
		if err != nil {
			resolved = next
			continue
		}
		links++
		if links > maxLinks {
			return "", errors.New("too many symbolic links")
		}
		if filepath.IsAbs(target) {
			if !l.local {
				return "", errOutside
			}
			resolved = "."
			target = fromTop(target)
		}
		rest = filepath.ToSlash(target) + "/" + rest
	}
	return resolved, nil
}

// Stat returns nil, and no error, for a path that does not exist.
func (l Location) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(l.FS, path.Join(l.Dir, name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, l.ErrorAt(name, err)
	}
	return info, nil
}

// IsDir reports whether a path of the package is a directory that can be reached.
func (l Location) IsDir(name string) bool {
	info, _ := l.Stat(name)
	return info != nil && info.IsDir()
}

// Read returns a file's content, up to the limit of size. For an absent file, its error wraps fs.ErrNotExist.
func (l Location) Read(name string) ([]byte, error) {
	info, err := l.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case info == nil:
		return nil, l.ErrorAt(name, fs.ErrNotExist)
	case !info.Mode().IsRegular(): // Opening a pipe would block.
		return nil, l.ErrorAt(name, errors.New("not a regular file"))
	}
	file, err := l.FS.Open(path.Join(l.Dir, name))
	if err != nil {
		return nil, l.ErrorAt(name, err)
	}
	defer file.Close()
	data, err := document.ReadAll("", file, document.MaxFileSize)
	if err != nil {
		return nil, l.ErrorAt(name, err)
	}
	return data, nil
}

// List returns the files below dir, as paths of the package, through symbolic
// links. It skips each file or directory for which enter returns false.
func (l Location) List(dir string, enter func(name string, link bool) bool) ([]string, error) {
	info, err := l.Stat(dir)
	if err != nil {
		return nil, err
	}
	if info == nil || !info.IsDir() {
		return nil, nil
	}
	var files []string
	for queue, seen := []string{dir}, 0; len(queue) > 0; queue = queue[1:] {
		entries, err := fs.ReadDir(l.FS, path.Join(l.Dir, queue[0]))
		if err != nil {
			return nil, l.ErrorAt(queue[0], err)
		}
		seen += len(entries)
		if seen > MaxFiles {
			return nil, l.ErrorAt(dir, fmt.Errorf("holds more than the limit of %d files", MaxFiles))
		}
		for _, entry := range entries {
			name := path.Join(queue[0], entry.Name())
			isDir := entry.IsDir()
			link := entry.Type()&fs.ModeSymlink != 0
			if isSystemEntry(entry.Name()) || !enter(name, link) {
				continue
			}
			if link {
				info, err := l.Stat(name)
				if err != nil {
					return nil, err
				}
				isDir = info != nil && info.IsDir()
			}
			if isDir {
				queue = append(queue, name)
			} else {
				files = append(files, name)
			}
		}
	}
	return files, nil
}

// isSystemEntry is true for ..data and its like, under which a mounted ConfigMap holds
// each file a second time, and for the ._NAME that macOS leaves beside a file.
func isSystemEntry(name string) bool {
	return strings.HasPrefix(name, "..") || strings.HasPrefix(name, "._")
}

// Holds reports whether a path is inside the package once its links are followed.
func (l Location) Holds(name string) bool {
	resolved, err := l.Resolve(name)
	if err != nil {
		return false
	}
	return l.Dir == "." || strings.HasPrefix(resolved+"/", l.Dir+"/")
}
