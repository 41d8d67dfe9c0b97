package manifests

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"hull.dev/hull/internal/source/fetch"
)

// mount is where kustomize sees a confined file system. At "/" it could not be the base of
// an overlay, since kustomize takes a base above its overlay for a cycle.
// See errIfArgEqualOrHigher in https://github.com/kubernetes-sigs/kustomize/blob/api/v0.21.2/api/internal/loader/fileloader.go.
const mount = "/checkout"

// confined shows kustomize one file system, and nothing else of this machine.
type confined struct {
	filesys.FileSystem
	files fs.FS
}

func (c confined) locate(name string) (fetch.Location, error) {
	inside, found := strings.CutPrefix(path.Clean(name)+"/", mount+"/")
	if !found {
		return fetch.Location{}, fs.ErrNotExist
	}
	return fetch.Location{FS: c.files, Dir: path.Clean(inside)}, nil
}

func (c confined) stat(name string) fs.FileInfo {
	at, err := c.locate(name)
	if err != nil {
		return nil
	}
	info, _ := at.Stat(".")
	return info
}

func (c confined) Exists(name string) bool { return c.stat(name) != nil }

func (c confined) IsDir(name string) bool {
	info := c.stat(name)
	return info != nil && info.IsDir()
}

func (c confined) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	name = path.Clean(name)
	switch {
	case c.IsDir(name):
		return filesys.ConfirmedDir(name), "", nil
	case c.Exists(name):
		return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), nil
	}
	return "", "", fmt.Errorf("%s does not exist", name)
}
