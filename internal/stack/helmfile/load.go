// Package helmfile reads helmfile's state files, as helmfile 1.5 does. It contacts neither a repository nor a cluster.
//
// [Load] returns a [Stack] of files, each with its releases. It reads a file in these steps:
//
//  1. The file is cut into parts at each line of ---. A part is rendered with the state values of the parts
//     before it, parsed, and laid over its bases (parts.go).
//  2. Each part may add state values and secrets to the chosen environment (environment.go).
//  3. The files that it lists under helmfiles are read. They come before it in the Stack (load.go).
//  4. Each release inherits its templates, has its fields rendered, and meets the selectors (release.go).
//
// A release's chart and values are read only when they are needed, by [Release.Address] and [Release.Inputs].
// All access to files, commands and keys goes through a [Machine], which can confine it to a checkout.
//
// The files are decoded into Go's own maps and merged by mergo, not read as document nodes. Their templates
// see such maps, and real files depend on the details of both.
package helmfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
)

// defaultEnvironment is the only environment that a file need not define.
const defaultEnvironment = "default"

// Options are what the command line says.
type Options struct {
	*Machine
	// Path is a file or a folder of them. If it is empty, the usual names are tried in the working directory.
	Path        string
	Environment string
	// Namespace and KubeContext take the place of each release's own.
	Namespace, KubeContext string
	Selectors              []string
	// AllowNoMatch makes it no error if no file defines the environment.
	AllowNoMatch bool
	// These are the arguments of --state-values-file, --state-values-set and --state-values-set-string.
	ValueFiles, Set, SetString []string

	byVariable byVariable
}

// loader is one call of Load.
type loader struct {
	Options
	ctx   context.Context
	stack *Stack
	// depth is how many files are being read, one inside the other.
	depth int
}

// errNoEnvironment makes the loader skip a file, as helmfile does.
var errNoEnvironment = errors.New("it does not define the environment")

// Load reads a helmfile and those that it includes.
func Load(ctx context.Context, options Options) (*Stack, error) {
	options.Environment = cmp.Or(options.Environment, defaultEnvironment)
	l := &loader{Options: options, ctx: ctx}
	root, err := l.findRoot()
	if err != nil {
		return nil, err
	}
	l.rootDir = filepath.Dir(root)
	l.stack = &Stack{Root: root, withStandIns: sync.OnceValues(func() (*Stack, error) { return loadWithStandIns(ctx, options) })}
	l.ctx = withReferrer(ctx, referrer{used: &l.stack.encrypted})

	// The command line includes the first file much as one file includes another.
	first := child{Path: root, Selectors: options.Selectors}
	for _, file := range options.ValueFiles {
		first.Values = append(first.Values, file)
	}
	flags, err := stateFlags(options.Set, options.SetString, l.Warn)
	if err != nil {
		return nil, err
	}
	if err := l.loadChild(first, "", flags); err != nil {
		return nil, err
	}
	if len(l.stack.Files) == 0 && !options.AllowNoMatch {
		return nil, fmt.Errorf("%s does not define the environment %s", root, options.Environment)
	}
	return l.stack, nil
}

func (l *loader) findRoot() (string, error) {
	if l.Path != "" {
		return l.locateRoot(l.ctx, l.Path)
	}
	var found []string
	for _, name := range []string{"helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.d"} {
		if info, _ := l.stat(name); info != nil {
			found = append(found, name)
		}
	}
	switch len(found) {
	case 0:
		return "", errors.New("there is no helmfile.yaml, helmfile.yaml.gotmpl or helmfile.d here")
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("both %s and %s are here, and only one may be", found[0], found[1])
}

// loadChild reads the file at c.Path, or each file of that folder. The paths of
// c.Values start at valuesDir or, if that is empty, in the folder of the file.
func (l *loader) loadChild(c child, valuesDir string, flags tree) error {
	paths, err := l.helmfilesAt(c.Path)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		l.skip(c.Path)
	}
	for _, path := range paths {
		given, err := l.givenValues(cmp.Or(valuesDir, filepath.Dir(path)), c.Values, flags)
		if err != nil {
			return err
		}
		err = l.loadFile(path, c.Selectors, given)
		switch {
		case errors.Is(err, errNoEnvironment):
			l.skip(path)
		case err != nil:
			return err
		default:
			l.stack.Files[len(l.stack.Files)-1].state.oneOfSeveral = len(paths) > 1
		}
	}
	return nil
}

// helmfilesAt returns the path of a file as it is, and for a folder its YAML files by name.
func (l *loader) helmfilesAt(path string) ([]string, error) {
	info, err := l.stat(path)
	if err != nil {
		return nil, err
	}
	if info == nil || !info.IsDir() {
		return []string{path}, nil
	}
	plain, _ := l.glob(filepath.Join(path, "*.y*ml"))
	templates, _ := l.glob(filepath.Join(path, "*.y*ml.gotmpl"))
	return slices.Sorted(slices.Values(append(plain, templates...))), nil
}

// givenValues reads the state values that a file gets from its parent or the command line. It returns nil if there are none.
func (l *loader) givenValues(dir string, entries []any, flags tree) (*environment, error) {
	if len(entries) == 0 && len(flags) == 0 {
		return nil, nil
	}
	values, err := l.stateValues(dir, environmentSpec{Values: entries}, environment{Name: l.Environment})
	return &environment{Values: values, Flags: flags}, err
}

// loadFile adds a file to the stack, after those that it includes.
func (l *loader) loadFile(path string, selectors []string, given *environment) error {
	if l.depth == maxDepth {
		return fmt.Errorf("%s: helmfiles include each other in a cycle", path)
	}
	l.depth++
	defer func() { l.depth-- }()

	f := &File{
		Path: path, Selective: len(selectors) > 0,
		stack: l.stack, machine: l.Machine, env: environment{Name: l.Environment}, byVariable: l.byVariable,
	}
	if err := l.readParts(f, path, *cmp.Or(given, &environment{})); err != nil {
		return err
	}
	// State values from outside stand in for an environment.
	hasEnvironment := len(f.state.Environments) > 0 || given != nil
	if !hasEnvironment && l.Environment != defaultEnvironment {
		return errNoEnvironment
	}
	if err := l.overridePlace(f); err != nil {
		return err
	}
	if f.keepsDroppedContext() {
		l.Warn(fmt.Sprintf("%s: a later part repeats the environment %s without its kubeContext; "+
			"hull keeps to %s, which helmfile would drop", path, l.Environment, f.context))
	}
	if err := l.loadChildren(f, selectors); err != nil {
		return err
	}
	l.stack.Files = append(l.stack.Files, f)
	return f.resolveReleases(l.ctx, selectors)
}

// overridePlace gives a file the command line's namespace and context, unless it sets one for all its releases itself.
func (l *loader) overridePlace(f *File) error {
	twoNamespaces := l.Namespace != "" && f.state.Namespace != ""
	twoContexts := l.KubeContext != "" && f.state.KubeContext != ""
	if twoNamespaces || twoContexts {
		return fmt.Errorf("%s sets the namespace or the context of all its releases, and so does a flag or a HELMFILE_ variable", f.Path)
	}
	f.state.Namespace = cmp.Or(l.Namespace, f.state.Namespace)
	f.state.KubeContext = cmp.Or(l.KubeContext, f.state.KubeContext)
	return nil
}

// skip notes a file that adds nothing to the stack, though it might have.
func (l *loader) skip(path string) {
	if !slices.Contains(l.stack.Skipped, path) {
		l.stack.Skipped = append(l.stack.Skipped, path)
	}
}
