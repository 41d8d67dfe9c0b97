package manifests

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch"
)

var kustomizations = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

func isKustomization(name string) bool { return slices.Contains(kustomizations, path.Base(name)) }

// building lets one build run at a time, since each sets kustomize's global schema.
var building sync.Mutex

// kustomize builds with the library's defaults: no plugins, and no file outside a kustomization's own folder.
func kustomize(at fetch.Location, decrypt func(name string, data []byte) ([]byte, error)) ([]byte, error) {
	building.Lock()
	defer building.Unlock()
	files, dir := filesys.MakeFsOnDisk(), filepath.FromSlash(at.Name)
	var refusal error
	if !at.IsLocal() {
		dir = "/" + at.Dir
		at.Dir, at.Name = ".", "."
		files = confined{filesys.MakeFsInMemory(), at, &refusal}
	}
	files = decrypting{files, decrypt, &refusal}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, dir)
	if err := cmp.Or(refusal, err); err != nil {
		return nil, err
	}
	return built.AsYaml()
}

// decrypting shows kustomize the plain text of encrypted files.
type decrypting struct {
	filesys.FileSystem
	decrypt func(name string, data []byte) ([]byte, error)
	refusal *error
}

func (d decrypting) ReadFile(name string) ([]byte, error) {
	data, err := d.FileSystem.ReadFile(name)
	if err != nil {
		return nil, err
	}
	data, err = d.decrypt(name, data)
	*d.refusal = cmp.Or(*d.refusal, err)
	return data, err
}

// confined shows kustomize a location's file system as if it were the whole machine.
type confined struct {
	filesys.FileSystem
	top fetch.Location
	// refusal is kept, since kustomize takes any error for an absent file.
	refusal *error
}

func (c confined) Exists(name string) bool {
	info, _ := c.top.Stat(name)
	return info != nil
}

func (c confined) IsDir(name string) bool {
	info, _ := c.top.Stat(name)
	return info != nil && info.IsDir()
}

func (c confined) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	switch name = path.Join("/", name); {
	case c.IsDir(name):
		return filesys.ConfirmedDir(name), "", nil
	case c.Exists(name):
		return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), nil
	}
	return "", "", fmt.Errorf("%s does not exist", name)
}

// ReadFile refuses a kustomization with a remote part, for which kustomize would run git or make a request.
func (c confined) ReadFile(name string) ([]byte, error) {
	data, err := c.top.Read(name)
	if err != nil || !isKustomization(name) {
		return data, err
	}
	remote := regexp.MustCompile(`(?i)^([^=\s]*=)?([a-z]+://|git::|[^/\s]+@[^/\s]+[:/]|github\.com[:/])`)
	documents, err := document.ParseYAML(strings.TrimPrefix(name, "/"), data, document.Options{})
	for _, f := range document.NewList(documents...).At(0).Entries() {
		for n := range f.Value.All() {
			names := slices.Concat([]*document.Node{n.Get("path")}, n.Get("files").Elements(), n.Get("envs").Elements())
			if n == f.Value {
				names = append(names, n.Elements()...)
			}
			if i := slices.IndexFunc(names, func(n *document.Node) bool { return remote.MatchString(n.GetText()) }); i >= 0 {
				*c.refusal = document.Errorf(names[i].Position(), "only a kustomization that you trust, on this machine, may have a remote part")
				return nil, *c.refusal
			}
		}
	}
	return data, err
}
