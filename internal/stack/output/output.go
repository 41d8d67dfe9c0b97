// Package output writes the files of rendered releases into a folder, which may hold other files too.
//
// The folder has an index of what hull wrote there. So a later run can delete the file of an object
// that has gone, and can tell it from a file that someone else has added or changed.
package output

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"hull.dev/hull/internal/source/load"
)

// Release is the files of one release.
type Release struct {
	// Name tells it from the others that may be written to its folder.
	Name string
	// Dir is its folder. The paths of Files start there.
	Dir   string
	Files map[string][]byte
}

// Change is what is to be written to one folder, and deleted from it. Its paths start at that folder.
type Change struct {
	files map[string][]byte
	stale []string
	index index
}

// Plan works out a Change, and writes nothing. It refuses a path that leaves a release's folder, a file
// that two releases would write, and one that would replace anything but the output of a render.
func Plan(folder fs.FS, releases []Release) (Change, error) {
	old, err := readIndex(folder)
	if err != nil {
		return Change{}, err
	}
	c := Change{files: map[string][]byte{}, index: maps.Clone(old)}
	writers := map[string]string{}
	for _, r := range releases {
		for _, name := range slices.Sorted(maps.Keys(r.Files)) {
			if !fs.ValidPath(name) {
				return Change{}, fmt.Errorf("release %s: the file %q would be outside its folder", r.Name, name)
			}
			file := path.Join(r.Dir, name)
			if other, taken := writers[file]; taken {
				const advice = "give each a folder of its own with --output-dir-template"
				return Change{}, fmt.Errorf("the releases %s and %s would both write %s; %s", other, r.Name, file, advice)
			}
			chart, _, _ := strings.Cut(name, "/")
			_, isOurs := old[file]
			if err := checkReplaceable(folder, file, !isOurs && isChart(folder, path.Join(r.Dir, chart))); err != nil {
				return Change{}, err
			}
			writers[file] = r.Name
			c.files[file] = r.Files[name]
			c.index[file] = entry{Release: r.Name, Dir: r.Dir, Digest: digestOf(r.Files[name])}
		}
	}

	for _, file := range slices.Sorted(maps.Keys(old)) {
		was := old[file]
		wroteIt := func(r Release) bool { return r.Name == was.Release && r.Dir == was.Dir }
		if c.files[file] != nil || !slices.ContainsFunc(releases, wroteIt) {
			continue
		}
		delete(c.index, file)
		if text, err := fs.ReadFile(folder, file); err == nil && digestOf(text) == was.Digest {
			c.stale = append(c.stale, file)
		}
	}
	return c, nil
}

// sourceComment is above each object that hull or Helm has rendered.
const sourceComment = "# Source: "

// checkReplaceable keeps a slip in a flag from overwriting a chart's own templates.
// In a chart even the comment proves nothing, since a template may have been pasted from a render.
func checkReplaceable(folder fs.FS, file string, inChart bool) error {
	text, err := fs.ReadFile(folder, file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	isRendered := !inChart && bytes.Contains(text, []byte(sourceComment))
	if len(text) > 0 && !isRendered {
		return fmt.Errorf("%s is not the output of a render, so hull does not overwrite it; delete it, or choose another folder", file)
	}
	return nil
}

func isChart(folder fs.FS, dir string) bool {
	return slices.ContainsFunc(load.MarkerFiles(), func(marker string) bool {
		_, err := fs.Stat(folder, path.Join(dir, marker))
		return err == nil
	})
}

func digestOf(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

// Apply makes the change, and calls done with "wrote" or "removed" for each file.
// It writes the index last, so a run that is cut short leaves the next one to delete what is stale.
func (c Change) Apply(folder *os.Root, done func(deed, file string) error) error {
	for _, file := range slices.Sorted(maps.Keys(c.files)) {
		if err := folder.MkdirAll(path.Dir(file), 0o755); err != nil {
			return err
		}
		if err := folder.WriteFile(file, c.files[file], 0o644); err != nil {
			return err
		}
		if err := done("wrote", file); err != nil {
			return err
		}
	}
	for _, file := range c.stale {
		if err := folder.Remove(file); err != nil {
			return err
		}
		removeEmptyParents(folder, file)
		if err := done("removed", file); err != nil {
			return err
		}
	}
	return folder.WriteFile(indexFile, c.index.text(), 0o644)
}

func removeEmptyParents(folder *os.Root, file string) {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		info, err := folder.Lstat(dir)
		if err != nil || !info.IsDir() { // A link is someone else's.
			return
		}
		_ = folder.Remove(dir) // It fails for a folder with anything in it.
	}
}
