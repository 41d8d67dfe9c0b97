package helmfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/git"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/values/sops"
	"hull.dev/hull/internal/values/vals"
)

// Machine is all that a helmfile can reach of this computer: files, variables, commands and keys.
type Machine struct {
	// Checkout is set for files that are not trusted. They may read only that folder, and neither run commands nor see variables.
	Checkout *os.Root
	// Warn prints a warning, and Log the output of a hook with showlogs.
	Warn, Log func(text string)

	Decrypt sops.Decrypter
	// Vals resolves ref+ addresses. With Keyless they get stand-ins, and otherwise an untrusted checkout may have none.
	Vals    vals.Resolver
	Keyless bool
	// Git fetches the files at git:: addresses.
	Git       *registry.Client
	Variables Variables

	// rootDir is the folder of the first file. A record names encrypted files by their path from there.
	rootDir string
	// secrets knows each value that has been decrypted or resolved so far.
	secrets mask.Masker
	// outputs has what each command has printed, by its key.
	outputs sync.Map
	// repositories are those that the run has fetched files from.
	repositories repositories
	// actual is set only for the second reading, with stand-ins, and is the Machine of the first.
	actual *Machine
}

// WithoutSecrets masks all that has been decrypted or resolved so far in a text.
func (m *Machine) WithoutSecrets(text string) string { return m.secrets.Text(text) }

// refuse returns an error if the checkout is not trusted, and nil if it is. What is the deed, such as "run hooks".
func (m *Machine) refuse(what string) error {
	if m.Checkout == nil {
		return nil
	}
	return fmt.Errorf("a checkout that is not trusted may not %s", what)
}

// Inside returns a path relative to the Checkout, and refuses one outside it. Links are checked when the path is opened.
func (m *Machine) Inside(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	inside, err := filepath.Rel(m.Checkout.Name(), absolute)
	if err != nil || !filepath.IsLocal(inside) {
		return "", m.refuse("read " + path + ", which is outside it")
	}
	return inside, nil
}

// Files returns the Checkout without git's own folder, where a CI job may keep its token.
func (m *Machine) Files() fs.FS { return withoutGit{m.Checkout.FS().(fs.ReadLinkFS), m} }

var errGitFolder = errors.New("which is git's own")

// withoutGit refuses any path that leads into a folder .git, also through a link.
type withoutGit struct {
	fs.ReadLinkFS
	machine *Machine
}

func (w withoutGit) Open(name string) (fs.File, error) {
	resolved, _ := fetch.Location{FS: w.ReadLinkFS, Dir: "."}.Resolve(name) // The root refuses what leads out of it.
	if slices.Contains(strings.Split(strings.ToLower(resolved), "/"), ".git") {
		return nil, fmt.Errorf("%w, %w", w.machine.refuse("read "+resolved), errGitFolder)
	}
	return w.ReadLinkFS.Open(name)
}

// open is the one function through which a helmfile opens files.
func (m *Machine) open(path string) (fs.File, error) {
	if m.Checkout == nil {
		return os.Open(path)
	}
	inside, err := m.Inside(path)
	if err != nil {
		return nil, err
	}
	return m.Files().Open(filepath.ToSlash(inside))
}

func (m *Machine) readBytes(path string) ([]byte, error) {
	file, err := m.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return document.ReadAll(path, file, document.MaxFileSize)
}

// read returns a text file as UTF-8, with Unix line ends.
func (m *Machine) read(path string) (string, error) {
	data, err := m.readBytes(path)
	if err == nil {
		data, err = document.Decode(path, data)
	}
	return string(data), err
}

// stat returns nil for a path that does not exist.
func (m *Machine) stat(path string) (fs.FileInfo, error) {
	file, err := m.open(path)
	if isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Stat()
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func (m *Machine) readDir(path string) ([]fs.DirEntry, error) {
	dir, err := m.open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.(fs.ReadDirFile).ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// glob is filepath.Glob, but in an untrusted checkout it refuses a pattern that leads into a folder that may not be read.
// To go on without that folder would drop its releases in silence, and --prune would then uninstall them.
func (m *Machine) glob(pattern string) ([]string, error) {
	if m.Checkout == nil {
		return filepath.Glob(pattern)
	}
	refused := false
	open := func(path string) (fs.File, error) { // fs.Glob ignores its errors.
		file, err := m.open(path)
		// Any * at the top of a checkout matches .git, and no pattern means that folder.
		skippable := isAbsent(err) || errors.Is(err, errGitFolder)
		if err != nil && !skippable {
			refused = true
		}
		return file, err
	}
	matches, err := fs.Glob(openFunc(open), filepath.ToSlash(pattern))
	if refused { // The error names only the pattern, so that it tells nothing of what is outside.
		return nil, m.refuse("list " + pattern + ", which leads out of it")
	}
	for i, match := range matches {
		matches[i] = filepath.FromSlash(match)
	}
	return matches, err
}

// openFunc is a file system for fs.Glob. It takes any path of this machine, so that a match is spelt as its pattern is.
type openFunc func(path string) (fs.File, error)

func (open openFunc) Open(name string) (fs.File, error) { return open(filepath.FromSlash(name)) }

// within makes a relative path start at dir.
func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// find returns the files that a path, a glob or a git:: address names. If there are none, missing decides whether that is an error.
func (m *Machine) find(ctx context.Context, dir, pattern string, missing MissingFile) ([]string, error) {
	found, err := m.matches(ctx, dir, pattern)
	if missing.Config.IgnoreMissingGitBranch && git.IsMissingRef(err) {
		err = nil
	}
	if err != nil || len(found) > 0 {
		return found, err
	}
	switch missing.Handler {
	case "", "Error":
		return nil, missingError(shownPath(dir, pattern))
	case "Warn":
		m.Warn(fmt.Sprintf("skipped %s, which does not exist", shownPath(dir, pattern)))
	}
	return nil, nil
}

// missingError is the path of a file that is named but absent.
type missingError string

func (e missingError) Error() string { return string(e) + " does not exist" }

func (missingError) Unwrap() error { return fs.ErrNotExist }

func (m *Machine) matches(ctx context.Context, dir, pattern string) ([]string, error) {
	path, err := m.locate(ctx, dir, pattern)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(path, ".hcl") {
		return nil, fmt.Errorf("hull does not read HCL, which %s is", shownPath("", pattern))
	}
	if info, err := m.stat(path); err != nil || info != nil {
		return []string{path}, err
	}
	return m.glob(path)
}
