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

// maxAliased is far below the limit of a plain file: hull shares what an alias stands for, and kustomize copies it at 3 kB a value.
const maxAliased = 100_000

// guard reads files for kustomize, which has no limits of its own. It decrypts them, and holds them to a folder's rules.
type guard struct {
	filesys.FileSystem
	at fetch.Location
	// root is the path by which kustomize knows at.
	root    string
	locate  func(name string) (fetch.Location, error)
	decrypt func(name string, data []byte) ([]byte, error)

	// folders are those of the kustomizations that have been read.
	folders map[string]bool
	uses    map[string]use
	// These count a base each time that it is used, since kustomize copies it each time.
	reads, values, aliased int
	// refusal is kept, since kustomize takes any error for an absent file.
	refusal error
}

func newGuard(at fetch.Location, decrypt func(name string, data []byte) ([]byte, error)) (*guard, error) {
	g := &guard{at: at, decrypt: decrypt, folders: map[string]bool{}, uses: map[string]use{}}
	if !at.IsLocal() {
		files := confined{filesys.MakeFsInMemory(), at.FS}
		g.FileSystem, g.locate, g.root = files, files.locate, path.Join(mount, at.Dir)
		return g, nil
	}
	// The path is made absolute, or kustomize would take a folder called github.com/a/b for an address.
	disk := filesys.MakeFsOnDisk()
	root, err := filesys.ConfirmDir(disk, filepath.FromSlash(at.Name))
	g.FileSystem, g.locate, g.root = disk, fetch.Local, root.String()
	return g, err
}

func (g *guard) ReadFile(name string) ([]byte, error) {
	if g.refusal != nil {
		return nil, g.refusal
	}
	if !g.Exists(name) || g.IsDir(name) { // kustomize tries each base as a file first.
		return nil, fmt.Errorf("%s: %w", g.spell(name), fs.ErrNotExist)
	}
	var data []byte
	data, g.refusal = g.read(name)
	return data, g.refusal
}

func (g *guard) read(name string) ([]byte, error) {
	file, err := g.locate(name)
	if err != nil {
		return nil, err
	}
	file.Name = g.spell(name)
	if g.reads++; g.reads > fetch.MaxFiles {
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

// parse meets the limits of one file before kustomize can expand its aliases.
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
func checkSeparated(spelt string, text []byte, documents int) error {
	if documents < 2 {
		return nil
	}
	reader := kio.ByteReader{Reader: bytes.NewReader(text), OmitReaderAnnotations: true, DisableUnwrapping: true}
	if seen, err := reader.Read(); err == nil && len(seen) < documents {
		return fmt.Errorf("%s: kustomize would read only %d of its %d documents; put a line of --- between them, and end lines with LF or CRLF",
			spelt, len(seen), documents)
	}
	return nil
}

// count holds the whole build to the values of one file, since its result is read as one.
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
