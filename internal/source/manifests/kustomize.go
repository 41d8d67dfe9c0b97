package manifests

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch"
)

var kustomizations = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

func isKustomization(name string) bool { return slices.Contains(kustomizations, path.Base(name)) }

// building lets one build run at a time, since each sets kustomize's global OpenAPI schema.
// See https://github.com/kubernetes-sigs/kustomize/blob/api/v0.21.2/api/krusty/kustomizer.go#L85.
var building sync.Mutex

// kustomize builds with the library's defaults: no plugins, and no file outside a kustomization's own folder.
// Fields, if there are any, are those of an overlay to build on it.
func kustomize(at fetch.Location, fields *document.Node, decrypt func(name string, data []byte) ([]byte, error)) ([]byte, error) {
	building.Lock()
	defer building.Unlock()
	guard, err := newGuard(at, decrypt)
	if err != nil {
		return nil, err
	}
	files, dir := filesys.FileSystem(guard), guard.root
	if !fields.IsZero() {
		files, dir = overlay{guard, guard.root, fields}, overlayDir
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, dir)
	if err := cmp.Or(guard.err, err); err != nil {
		return nil, err
	}
	return built.AsYaml()
}

// These paths exist only in the overlay.
var (
	overlayDir  = filepath.FromSlash("/hull-overlay")
	overlayFile = filepath.Join(overlayDir, kustomizations[0])
	overlayBase = filepath.Join(overlayDir, "base")
)

// overlay adds a kustomization whose only resource is another. It reaches that base as through a symbolic link.
type overlay struct {
	filesys.FileSystem
	base   string
	fields *document.Node
}

func (o overlay) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	switch name {
	case overlayDir:
		return filesys.ConfirmedDir(overlayDir), "", nil
	case overlayFile:
		return filesys.ConfirmedDir(overlayDir), filepath.Base(overlayFile), nil
	case overlayBase:
		return filesys.ConfirmedDir(o.base), "", nil
	}
	return o.FileSystem.CleanedAbs(name)
}

func (o overlay) ReadFile(name string) ([]byte, error) {
	if name != overlayFile {
		return o.FileSystem.ReadFile(name)
	}
	resources := document.NewList(document.NewString(filepath.Base(overlayBase)))
	return o.fields.With("resources", resources).YAML(), nil
}
