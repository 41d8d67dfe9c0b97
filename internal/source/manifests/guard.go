package manifests

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"

	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch"
)

// maxAliased is how many values the YAML aliases of a kustomization may expand to. It is far below the limit
// for a plain file, since hull shares the target of an alias, and kustomize copies it at about 3 kB for each value.
const maxAliased = 100_000

// guard is the file system that kustomize reads through. It decrypts each file, and applies
// the limits and checks that plain manifests get, since kustomize has none of its own.
type guard struct {
	filesys.FileSystem
	at fetch.Location
	// root is the path by which kustomize knows at.
	root    string
	locate  func(name string) (fetch.Location, error)
	decrypt func(name string, data []byte) ([]byte, error)

	// folders are those of the kustomizations that have been read.
	folders map[string]bool
	// uses says, for each file that a kustomization names, whether it is read as YAML or as data.
	uses map[string]use
	// These count a base each time that it is used, since kustomize copies it each time.
	reads, values, aliased int
	// err is the first error of a read. It is reported from here, since kustomize takes any such error for an absent file.
	// See LoadKustFile in https://github.com/kubernetes-sigs/kustomize/blob/api/v0.21.2/api/internal/target/kusttarget.go.
	err error
}

func newGuard(at fetch.Location, decrypt func(name string, data []byte) ([]byte, error)) (*guard, error) {
	g := &guard{at: at, decrypt: decrypt, folders: map[string]bool{}, uses: map[string]use{}}
	if !at.IsLocal() {
		files := confined{filesys.MakeFsInMemory(), at.FS}
		g.FileSystem = files
		g.locate = files.locate
		g.root = path.Join(mount, at.Dir)
		return g, nil
	}
	// The path is made absolute, or kustomize would take a folder called github.com/a/b for a git address.
	// See https://github.com/kubernetes-sigs/kustomize/blob/api/v0.21.2/api/internal/git/repospec.go#L357.
	disk := filesys.MakeFsOnDisk()
	root, err := filesys.ConfirmDir(disk, filepath.FromSlash(at.Name))
	g.FileSystem = disk
	g.locate = fetch.Local
	g.root = root.String()
	return g, err
}

func (g *guard) ReadFile(name string) ([]byte, error) {
	if g.err != nil {
		return nil, g.err
	}
	if !g.Exists(name) || g.IsDir(name) { // kustomize tries each base as a file first.
		return nil, fmt.Errorf("%s: %w", g.spell(name), fs.ErrNotExist)
	}
	data, err := g.read(name)
	g.err = err
	return data, err
}

func (g *guard) read(name string) ([]byte, error) {
	file, err := g.locate(name)
	if err != nil {
		return nil, err
	}
	file.Name = g.spell(name)
	g.reads++
	if g.reads > fetch.MaxFiles {
		return nil, fmt.Errorf("it reads more than the limit of %d files", fetch.MaxFiles)
	}
	written, err := file.Read(".")
	if err != nil {
		return nil, err
	}
	plain, err := g.decrypt(name, written)
	switch {
	case err != nil:
		return nil, err
	case g.uses[name] == asData && !isKustomization(name): // It may be empty, and need not be YAML.
		return plain, g.count(file.Name, document.NewString(string(plain)))
	case document.IsBlank(written):
		return nil, blankFile(file.Name)
	}
	documents, err := g.parse(file.Name, plain)
	if err != nil {
		return nil, err
	}
	if !isKustomization(name) {
		return plain, g.followPlugins(documents)
	}
	folder := filepath.Dir(name)
	g.folders[folder] = true
	return plain, g.follow(document.NewList(documents...), []string{folder})
}

// parse checks a file against the limits, before kustomize can expand its aliases.
func (g *guard) parse(spelt string, text []byte) ([]*document.Node, error) {
	options := document.Options{Duplicate: func(error) {}, Aliased: func(values int) { g.aliased += values }}
	documents, err := document.ParseManifests(spelt, text, options)
	if err != nil {
		return nil, err
	}
	if err := g.count(spelt, documents...); err != nil {
		return nil, err
	}
	return documents, checkSeparated(spelt, text, len(documents))
}

// checkSeparated refuses a file of which kustomize would drop documents in silence, such as JSON objects one after another.
// See splitDocuments in https://github.com/kubernetes-sigs/kustomize/blob/kyaml/v0.21.2/kyaml/kio/byteio_reader.go.
func checkSeparated(spelt string, text []byte, documents int) error {
	if documents < 2 {
		return nil
	}
	reader := kio.ByteReader{Reader: bytes.NewReader(text), OmitReaderAnnotations: true, DisableUnwrapping: true}
	if seen, err := reader.Read(); err == nil && len(seen) < documents {
		const advice = "put a line of --- between them, and end lines with LF or CRLF"
		return fmt.Errorf("%s: kustomize would read only %d of its %d documents; %s", spelt, len(seen), documents, advice)
	}
	return nil
}

// count applies the limit for one file to the whole build, since the build's output is parsed as one file.
func (g *guard) count(spelt string, documents ...*document.Node) error {
	for _, d := range documents {
		g.values += d.ExpandedValues()
	}
	if g.aliased > maxAliased {
		return fmt.Errorf("%s: with this file, the kustomization's aliases expand to more than the limit of %d values", spelt, maxAliased)
	}
	if g.values > document.MaxValues {
		return fmt.Errorf("%s: with this file, the kustomization holds more than the limit of %d values", spelt, document.MaxValues)
	}
	return nil
}

// spell returns a path as the user would write it.
func (g *guard) spell(name string) string {
	relative, err := filepath.Rel(g.root, name)
	if err != nil {
		return name
	}
	return g.at.Spell(filepath.ToSlash(relative))
}
