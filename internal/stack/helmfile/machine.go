package helmfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/values/sops"
)

// Machine is all that a helmfile can reach of this one: files, variables, commands and keys.
type Machine struct {
	// Checkout, unless it is nil, is the only folder that may be read. All else is then refused.
	Checkout *os.Root
	// Warn is told of files that are skipped, and Log gets the output of hooks that show theirs.
	Warn, Log func(text string)

	Decrypt   sops.Decrypter
	Variables Variables

	// base is the folder of the first file, from which records name the encrypted ones.
	base string
	// secrets knows each value that has been decrypted so far.
	secrets mask.Masker
	// outputs has what each command has printed.
	outputs sync.Map
	// actual is set on the machine of a second reading, with stand-ins, and is that of the first.
	actual *Machine
}

// refuse returns an error for something that an untrusted checkout may not do.
func (m *Machine) refuse(what string) error {
	if m.Checkout == nil {
		return nil
	}
	return fmt.Errorf("a checkout that is not trusted may not %s", what)
}

// Inside returns a path's place in the Checkout.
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

type withoutGit struct {
	fs.ReadLinkFS
	machine *Machine
}

func (w withoutGit) Open(name string) (fs.File, error) {
	resolved, _ := fetch.Location{FS: w.ReadLinkFS, Dir: "."}.Resolve(name) // The root refuses what leads out of it.
	if slices.Contains(strings.Split(strings.ToLower(resolved), "/"), ".git") {
		return nil, w.machine.refuse("read " + resolved)
	}
	return w.ReadLinkFS.Open(name)
}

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
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Stat()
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

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// find returns the files that a path or a pattern names. It may return none, where the handler lets a missing file pass.
func (m *Machine) find(dir, pattern, handler string) ([]string, error) {
	switch {
	case regexp.MustCompile(`^\w+::|^[\w+]+://`).MatchString(pattern):
		return nil, fmt.Errorf("hull does not read remote files such as %s; put a copy into the checkout", registry.Redacted(pattern))
	case strings.HasSuffix(pattern, ".hcl"):
		return nil, fmt.Errorf("hull does not read HCL, which %s is", pattern)
	}
	path := within(dir, pattern)
	if info, err := m.stat(path); err != nil || info != nil {
		return []string{path}, err
	}
	found, err := filepath.Glob(path)
	if err == nil && len(found) == 0 && cmp.Or(handler, "Error") == "Error" {
		err = fmt.Errorf("%s does not exist", path)
	} else if len(found) == 0 && handler == "Warn" {
		m.Warn(fmt.Sprintf("skipped %s, which does not exist", path))
	}
	return found, err
}

// command is a program to run.
type command struct {
	dir, program, input string
	args, variables     []string
}

func (m *Machine) run(ctx context.Context, c command) (string, error) {
	if err := m.refuse("run " + c.program); err != nil {
		return "", err
	}
	key := fmt.Sprintf("%q", append([]string{c.dir, c.program, c.input}, slices.Concat(c.args, slices.Sorted(slices.Values(c.variables)))...))
	if m.actual != nil { // No command runs twice, and none gets a stand-in.
		output, _ := m.actual.outputs.LoadOrStore(key, mask.Recorded.Text(key))
		return output.(string), nil
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, c.program, c.args...)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), c.variables...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(c.input), &complaint
	output, err := cmd.Output()
	if err != nil {
		err = errors.New(strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", c.program, err, complaint.String())))
	}
	m.outputs.Store(key, string(output))
	return string(output), err
}
