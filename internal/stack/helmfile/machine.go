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
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/sys/parallel"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// Machine is all that a helmfile can reach of this one: files, variables, commands and keys.
type Machine struct {
	// Checkout, unless it is nil, is the only folder that may be read. All else is then refused.
	Checkout *os.Root
	// Warn is told of files that are skipped, and Log gets the output of hooks that show theirs.
	Warn, Log func(text string)

	decrypted parallel.Memo[string, values.Opened]
	mu        sync.Mutex
	secrets   []string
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

// decrypt runs sops once for each file.
func (m *Machine) decrypt(ctx context.Context, path string) (string, error) {
	if err := m.refuse("decrypt " + path); err != nil {
		return "", err
	}
	file, err := m.decrypted.Get(path, func() (file values.Opened, err error) {
		if file.Data, err = m.readBytes(path); err == nil {
			file.Data, file.Secrets, err = sops.Decrypt(ctx, path, file.Data)
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.secrets = append(m.secrets, file.Secrets...)
		return file, err
	})
	return string(file.Data), err
}

// Secrets returns each value that has been decrypted so far.
func (m *Machine) Secrets() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.secrets)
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
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, c.program, c.args...)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), c.variables...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(c.input), &complaint
	output, err := cmd.Output()
	if err != nil {
		err = errors.New(strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", c.program, err, complaint.String())))
	}
	return string(output), err
}
