package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/stack"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/stack/output"
)

// writeFolders writes each release into a folder of its own. It checks all the folders before it writes to any.
func (t *stackTemplateFlags) writeFolders(app *App, layout *helmfile.Output, releases []renderedRelease) error {
	workingDir, err := os.Getwd()
	if err != nil {
		return err
	}
	byTop := map[string][]output.Release{}
	for _, r := range releases {
		top, inside, err := layout.FolderOf(r.Release)
		if err != nil {
			return r.WrapError(err)
		}
		if relative, _ := filepath.Rel(workingDir, top); filepath.IsLocal(relative) { // That is shorter in messages.
			top = relative
		}
		files := output.Release{Name: path.Join(r.Namespace, r.Name), Dir: filepath.ToSlash(inside), Files: r.files()}
		byTop[top] = append(byTop[top], files)
	}
	tops := slices.Sorted(maps.Keys(byTop))
	changes := map[string]output.Change{}
	for _, top := range tops {
		change, err := t.planFolder(top, byTop[top])
		if err != nil {
			return fmt.Errorf("%s: %w", top, err)
		}
		changes[top] = change
	}
	for _, top := range tops {
		if err := t.changeFolder(app, top, changes[top]); err != nil {
			return fmt.Errorf("%s: %w", top, err)
		}
	}
	return nil
}

func (t *stackTemplateFlags) planFolder(top string, releases []output.Release) (output.Change, error) {
	folder, err := t.openFolder(top, false)
	if errors.Is(err, fs.ErrNotExist) {
		return output.Plan(fstest.MapFS{}, releases)
	} else if err != nil {
		return output.Change{}, err
	}
	defer folder.Close()
	return output.Plan(folder.FS(), releases)
}

func (t *stackTemplateFlags) changeFolder(app *App, top string, change output.Change) error {
	folder, err := t.openFolder(top, true)
	if err != nil {
		return err
	}
	defer folder.Close()
	return change.Apply(folder, func(deed, file string) error {
		return app.say("%s %s", deed, document.Printable(filepath.Join(top, file)))
	})
}

// openFolder opens a folder inside an untrusted checkout through that, since the folder may be a link that its author has made.
func (t *stackTemplateFlags) openFolder(dir string, create bool) (*os.Root, error) {
	mkdir, open := os.MkdirAll, os.OpenRoot
	if t.Checkout != nil {
		if inside, err := t.Inside(dir); err == nil {
			dir, mkdir, open = inside, t.Checkout.MkdirAll, t.Checkout.OpenRoot
		}
	}
	if create {
		if err := mkdir(dir, 0o755); err != nil {
			return nil, err
		}
	}
	return open(dir)
}

// renderedRelease is a release of a stack, as template prints it.
type renderedRelease struct {
	stack.Rendering
	documents []source.Document
}

// files returns the text of each file that helmfile would write for the release.
func (r renderedRelease) files() map[string][]byte {
	files := map[string][]byte{}
	for _, d := range r.documents {
		d.File = r.fileOf(d)
		files[d.File] = append(files[d.File], joinDocuments([]source.Document{d})...)
	}
	return files
}

// fileOf names a document's file as in the chart that helmfile gives to Helm. To patch a chart, or to force
// its namespace, helmfile renders it into a new one. See https://github.com/helmfile/chartify/blob/v0.26.4/patch.go.
func (r renderedRelease) fileOf(d source.Document) string {
	name := r.Source.Package().Name
	file := cmp.Or(strings.TrimPrefix(d.File, name+"/"), "templates/objects.yaml") // An object that a post-renderer adds has none.
	patched := len(r.JSONPatches)+len(r.MergePatches) > 0
	switch {
	case patched && d.Role == source.CRD:
		file = "crds/patched_crds.yaml"
	case patched:
		file = "templates/patched_resources.yaml"
	case r.ForceNamespace != "" && strings.HasPrefix(file, "charts/"):
		file = "templates/" + file
	}
	return name + "/" + file
}
