package pack

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"hull.dev/hull/internal/archive"
	"hull.dev/hull/internal/document"
)

// Limits on what is read for a package.
const (
	// MaxTotalSize is the most bytes of templates, hooks, tests and CRDs, layers included.
	MaxTotalSize = 64 << 20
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
	// Fetch is nil where remote sources are refused.
	Fetch Fetcher

	// local says that FS is the whole of this machine.
	local bool
	// pending finds the location when it is needed.
	pending func() (Location, error)
}

// Fetcher gets a remote dependency.
type Fetcher func(Dependency) (Location, error)

func (l Location) same(other Location) bool { return l.Origin == other.Origin && l.Dir == other.Dir }

// Local returns the location of a directory of this machine. Its layers may be anywhere.
func Local(dir string) (Location, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return Location{}, fmt.Errorf("find %s: %w", dir, err)
	}
	top := filepath.VolumeName(absolute) + string(filepath.Separator)
	return Location{FS: os.DirFS(top), Dir: fromTop(absolute), Name: filepath.ToSlash(dir), local: true}, nil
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
	if info, err := l.stat("."); err != nil || info == nil || !info.Mode().IsRegular() {
		return l, err
	}
	file, err := l.FS.Open(l.Dir)
	if err != nil {
		return l, l.fault(".", err)
	}
	defer file.Close()
	files, err := archive.Unpack(file)
	if err != nil {
		return l, l.fault(".", err)
	}
	return Location{FS: files, Dir: ".", Name: l.Name, Origin: l.Origin + "/" + l.Dir, Fetch: l.Fetch}, nil
}

func fromTop(absolute string) string {
	return path.Join(".", filepath.ToSlash(absolute[len(filepath.VolumeName(absolute)):]))
}

// spell returns the name that messages give a path of the package.
func (l Location) spell(name string) string { return path.Join(l.Name, name) }

// fault spells the path of a file system's error as the user knows it.
func (l Location) fault(name string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &document.Error{At: document.Position{File: l.spell(name)}, Err: err}
}

// join returns the location of a path that the package names.
func (l Location) join(name string) (Location, error) {
	switch {
	case !filepath.IsAbs(name):
		l.Dir, l.Name = path.Join(l.Dir, name), l.spell(name)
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

// resolve follows the symbolic links in a path of the package, and returns its
// path in FS. What does not exist is taken as written.
func (l Location) resolve(name string) (string, error) {
	resolved, rest := ".", l.Dir+"/"+name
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
		if links++; links > maxLinks {
			return "", errors.New("too many symbolic links")
		}
		if filepath.IsAbs(target) {
			if !l.local {
				return "", errOutside
			}
			resolved, target = ".", fromTop(target)
		}
		rest = filepath.ToSlash(target) + "/" + rest
	}
	return resolved, nil
}

// stat returns nil for a path that does not exist.
func (l Location) stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(l.FS, path.Join(l.Dir, name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, l.fault(name, err)
	}
	return info, nil
}

// read returns an error that wraps fs.ErrNotExist for a file that is absent.
func (l Location) read(name string) ([]byte, error) {
	info, err := l.stat(name)
	switch {
	case err != nil:
		return nil, err
	case info == nil:
		return nil, l.fault(name, fs.ErrNotExist)
	case !info.Mode().IsRegular(): // Opening a pipe would block.
		return nil, l.fault(name, errors.New("not a regular file"))
	}
	file, err := l.FS.Open(path.Join(l.Dir, name))
	if err != nil {
		return nil, l.fault(name, err)
	}
	defer file.Close()
	data, err := document.ReadAll("", file, document.MaxFileSize)
	if err != nil {
		return nil, l.fault(name, err)
	}
	return data, nil
}

// list returns the files below dir, as paths of the package, through symbolic
// links. It asks enter about each entry first.
func (l Location) list(dir string, enter func(name string, link bool) bool) ([]string, error) {
	if info, err := l.stat(dir); err != nil || info == nil || !info.IsDir() {
		return nil, err
	}
	var files []string
	for queue, seen := []string{dir}, 0; len(queue) > 0; queue = queue[1:] {
		entries, err := fs.ReadDir(l.FS, path.Join(l.Dir, queue[0]))
		if err != nil {
			return nil, l.fault(queue[0], err)
		}
		if seen += len(entries); seen > MaxFiles {
			return nil, l.fault(dir, fmt.Errorf("holds more than the limit of %d files", MaxFiles))
		}
		for _, entry := range entries {
			name, isDir, link := path.Join(queue[0], entry.Name()), entry.IsDir(), entry.Type()&fs.ModeSymlink != 0
			// A mounted ConfigMap holds each file a second time, under ..data, and macOS leaves ._NAME beside a file.
			if strings.HasPrefix(entry.Name(), "..") || strings.HasPrefix(entry.Name(), "._") || !enter(name, link) {
				continue
			}
			if link {
				info, err := l.stat(name)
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
