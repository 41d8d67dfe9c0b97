package helmfile

import (
	"path/filepath"
	"slices"

	"hull.dev/hull/internal/release"
)

// Stack is the files that one helmfile leads to, in the order in which they are applied.
type Stack struct {
	// Root is the file or folder that was read first.
	Root  string
	Files []*File
	// Skipped are the files that do not define the environment, are empty, or are named but absent.
	// Any of them may hide releases, so a stack with some is not safe to prune.
	Skipped []string

	// encrypted are the files of state values that were decrypted. A template can pass their secrets to any release.
	encrypted []release.EncryptedFile
	// withStandIns reads the stack a second time, with stand-ins for all that is encrypted.
	withStandIns func() (*Stack, error)
}

// Verifies reports whether any release or repository asks for its provenance to be checked.
func (s *Stack) Verifies() bool {
	return slices.ContainsFunc(s.Files, func(f *File) bool {
		return slices.ContainsFunc(f.Releases, func(r *Release) bool { return On(r.Verify) }) ||
			slices.ContainsFunc(f.state.Repositories, func(r Repository) bool { return r.Verify })
	})
}

// File is one helmfile, with its parts and bases merged.
type File struct {
	Path string
	// Releases has all that it defines, whether or not they are enabled and selected.
	Releases []*Release
	// Selective is set if selectors apply to it.
	Selective bool

	stack   *Stack
	machine *Machine
	state   *state
	env     environment
	// context is the environment's kubeContext, from the last part that names one.
	// Templates see that of the first, in env, as they do under helmfile.
	context    string
	byVariable byVariable
}

// Dir is where the file's relative paths start.
func (f *File) Dir() string { return filepath.Dir(f.Path) }

// Resolve returns where a path in the file leads. An empty path stays empty.
func (f *File) Resolve(path string) string {
	if path == "" {
		return ""
	}
	return within(f.Dir(), path)
}

// keepsDroppedContext reports whether the releases go to a context that a later part has left out of the
// environment. helmfile would then deploy to the current context, which is seldom what was meant.
func (f *File) keepsDroppedContext() bool {
	if f.context == "" || f.state.KubeContext != "" {
		return false
	}
	return f.state.Environments[f.env.Name].KubeContext == ""
}
