package helmfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"dario.cat/mergo"
	"go.yaml.in/yaml/v3"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
)

// Options are what the command line says.
type Options struct {
	*Machine
	// Path is a file or a folder of them. Empty means the usual names, here.
	Path        string
	Environment string
	// Namespace and KubeContext take the place of each release's own.
	Namespace, KubeContext string
	Selectors              []string
	// ValueFiles and Values are state values. Values is the parsed --state-values-set.
	ValueFiles []string
	Values     *document.Node

	// These say that a variable has set Namespace or KubeContext, and no flag.
	namespaceByVariable, contextByVariable bool
}

// Stack is the files that one helmfile leads to, in the order in which they are applied.
type Stack struct {
	// Root is the file or folder that was read first.
	Root  string
	Files []*File
	// Skipped are the files that do not define the environment, are empty, or are named and absent.
	Skipped []string

	// encrypted are the files of state values that were decrypted. A template can give those to any release.
	encrypted []release.EncryptedFile
	// withStandIns is the stack as it reads with stand-ins for all that is encrypted.
	withStandIns func() (*Stack, error)
}

// Verifies reports whether any release or repository asks for its provenance to be checked.
func (s *Stack) Verifies() bool {
	return slices.ContainsFunc(s.Files, func(f *File) bool {
		return slices.ContainsFunc(f.Releases, func(r *Release) bool { return On(r.Verify) }) ||
			slices.ContainsFunc(f.state.Repositories, func(r Repository) bool { return r.Verify })
	})
}

// File is one state with its releases.
type File struct {
	Path     string
	Releases []*Release
	// Selective says that selectors have chosen among its releases.
	Selective bool

	stack   *Stack
	machine *Machine
	state   *state
	env     environment
	// context is the environment's, from the last part that names one. Templates see the first, in env, as under helmfile.
	context string
	// namespaceByVariable and contextByVariable are as in the Options.
	namespaceByVariable, contextByVariable bool
}

type loader struct {
	Options
	ctx   context.Context
	stack *Stack
	// depth counts the files that are being read.
	depth int
}

// errNoEnvironment skips a file, as helmfile does.
var errNoEnvironment = errors.New("it does not define the environment")

// Load reads a helmfile and its children.
func Load(ctx context.Context, options Options) (*Stack, error) {
	options.Environment = cmp.Or(options.Environment, "default")
	l := &loader{Options: options, ctx: ctx, stack: &Stack{}}
	var err error
	if l.stack.Root, err = l.root(); err != nil {
		return nil, err
	}
	l.base = filepath.Dir(l.stack.Root)
	l.stack.withStandIns = sync.OnceValues(func() (*Stack, error) { return loadWithStandIns(ctx, options) })
	given := child{Path: l.stack.Root, Selectors: options.Selectors}
	for _, file := range options.ValueFiles {
		given.Values = append(given.Values, file)
	}
	var flags tree
	if !options.Values.IsZero() {
		if err := yaml.Unmarshal(options.Values.YAML(), &flags); err != nil {
			return nil, err
		}
	}
	if err := l.visit(given, "", flags); err != nil {
		return nil, err
	}
	if len(l.stack.Files) == 0 {
		return nil, fmt.Errorf("%s has no file that defines the environment %s", l.stack.Root, options.Environment)
	}
	return l.stack, nil
}

func (l *loader) root() (string, error) {
	if l.Path != "" {
		return l.Path, nil
	}
	found := slices.DeleteFunc([]string{"helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.d"}, func(name string) bool {
		info, _ := l.stat(name)
		return info == nil
	})
	switch len(found) {
	case 0:
		return "", errors.New("there is no helmfile.yaml, helmfile.yaml.gotmpl or helmfile.d here")
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("both %s and %s are here, and only one may be", found[0], found[1])
}

// visit reads a file, or each of a folder's. The paths of c's values start at from, or for "" beside the file.
func (l *loader) visit(c child, from string, flags tree) error {
	paths := []string{c.Path}
	if info, err := l.stat(c.Path); err != nil {
		return err
	} else if info != nil && info.IsDir() {
		plain, _ := filepath.Glob(filepath.Join(c.Path, "*.y*ml"))
		templates, _ := filepath.Glob(filepath.Join(c.Path, "*.y*ml.gotmpl"))
		paths = slices.Sorted(slices.Values(append(plain, templates...)))
	}
	if len(paths) == 0 {
		l.skip(c.Path)
	}
	for _, path := range paths {
		var given *environment
		if len(c.Values)+len(flags) > 0 {
			passed, err := l.stateValues(cmp.Or(from, filepath.Dir(path)), environmentSpec{Values: c.Values}, environment{Name: l.Environment})
			if err != nil {
				return err
			}
			given = &environment{Values: passed, Flags: flags}
		}
		if err := l.visitFile(path, c.Selectors, given); errors.Is(err, errNoEnvironment) {
			l.skip(path)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) visitFile(path string, selectors []string, given *environment) error {
	if l.depth++; l.depth > maxDepth {
		return fmt.Errorf("%s: helmfiles include each other in a cycle", path)
	}
	defer func() { l.depth-- }()
	f := &File{Path: path, stack: l.stack, machine: l.Machine, env: environment{Name: l.Environment}, Selective: len(selectors) > 0}
	if err := l.readParts(f, path, *cmp.Or(given, &environment{})); err != nil {
		return err
	}
	if len(f.state.Environments) == 0 && given == nil && l.Environment != "default" {
		return errNoEnvironment
	}
	if l.Namespace != "" && f.state.Namespace != "" || l.KubeContext != "" && f.state.KubeContext != "" {
		return fmt.Errorf("%s sets the namespace or the context of all its releases, and so does a flag or a HELMFILE_ variable", path)
	}
	f.state.Namespace, f.state.KubeContext = cmp.Or(l.Namespace, f.state.Namespace), cmp.Or(l.KubeContext, f.state.KubeContext)
	f.namespaceByVariable, f.contextByVariable = l.namespaceByVariable, l.contextByVariable
	if f.context != "" && f.state.Environments[l.Environment].KubeContext == "" && f.state.KubeContext == "" {
		l.Warn(fmt.Sprintf("%s: a later part repeats the environment %s without its kubeContext; hull keeps to %s, which helmfile would drop",
			path, l.Environment, f.context))
	}

	for _, c := range f.state.Helmfiles {
		paths, err := l.find(f.Dir(), c.Path, f.state.Handler)
		if err != nil {
			return fmt.Errorf("%s: helmfiles: %w", path, err)
		} else if len(paths) == 0 {
			l.skip(within(f.Dir(), c.Path))
		}
		if c.SelectorsInherited || c.Selectors == nil && !l.Variables.ExplicitSelectors {
			c.Selectors = selectors
		} else if len(c.Selectors) > 0 && len(l.Selectors) > 0 && !compatible(l.Selectors, c.Selectors) {
			continue
		}
		for _, c.Path = range paths {
			if err := l.visit(c, f.Dir(), nil); err != nil {
				return err
			}
		}
	}
	l.stack.Files = append(l.stack.Files, f)
	return f.resolveReleases(l.ctx, selectors)
}

// Dir is where the file's paths start.
func (f *File) Dir() string { return filepath.Dir(f.Path) }

// Resolve returns where a path of the file leads, or "" for none.
func (f *File) Resolve(path string) string {
	if path == "" {
		return ""
	}
	return within(f.Dir(), path)
}

// readParts reads the file at path into f: the file itself, or a base of it. Each part sees the values of those before.
func (l *loader) readParts(f *File, path string, given environment) error {
	text, err := l.read(path)
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		l.skip(path)
	}
	lines := 0
	for _, part := range strings.Split(text, "\n---\n") {
		padded := strings.Repeat("\n", lines) + part // So that a line in an error is the file's.
		lines += strings.Count(part, "\n") + 2
		seen := f.env.under(given)
		if l.isTemplate(path) {
			r := &renderer{Machine: l.Machine, ctx: l.ctx, dir: f.Dir()}
			if padded, err = r.render(path, padded, scopeOf(seen, l.Namespace)); err != nil {
				return err
			}
		}
		layer, err := parse(path, padded)
		if err == nil {
			layer, err = l.withBases(f, path, layer, seen)
		}
		if err != nil {
			return err
		}
		if f.env, err = l.environmentOf(layer, f.Dir(), seen); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		f.context = cmp.Or(layer.Environments[l.Environment].KubeContext, f.context)
		if f.state == nil {
			f.state = layer
		} else if err := mergo.Merge(f.state, layer, mergo.WithOverride); err != nil {
			return err
		}
		_, defined := f.state.Environments[l.Environment]
		if len(f.state.Environments) > 0 && !defined &&
			l.Environment != "default" && path == f.Path {
			return errNoEnvironment
		}
	}
	return nil
}

func (m *Machine) isTemplate(path string) bool {
	return m.Variables.RenderYAML || strings.HasSuffix(path, ".gotmpl")
}

func (l *loader) withBases(f *File, path string, own *state, seen environment) (*state, error) {
	if len(own.Bases) == 0 {
		return own, nil
	} else if path != f.Path {
		return nil, fmt.Errorf("%s is a base, and may have no bases of its own", path)
	}
	var layers []*state
	for _, name := range own.Bases {
		paths, err := l.find(f.Dir(), name, "")
		if err != nil || len(paths) != 1 || paths[0] == path {
			return nil, fmt.Errorf("%s: bases: %w", path, cmp.Or(err, errors.New(name+" is not one other file")))
		}
		base := &File{Path: f.Path, env: seen}
		if err := l.readParts(base, paths[0], environment{}); err != nil {
			return nil, err
		}
		layers = append(layers, base.state)
	}
	all := &state{Environments: map[string]environmentSpec{}}
	for _, layer := range append(layers, own) {
		for name, spec := range layer.Environments {
			all.Environments[name] = all.Environments[name].under(spec)
		}
		layer.Environments = nil
		if err := mergo.Merge(all, layer, mergo.WithAppendSlice, mergo.WithOverride); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (e environmentSpec) under(later environmentSpec) environmentSpec {
	merged := environmentSpec{
		Values: slices.Concat(e.Values, later.Values), Secrets: slices.Concat(e.Secrets, later.Secrets),
		KubeContext: cmp.Or(later.KubeContext, e.KubeContext), MergeStrategy: cmp.Or(later.MergeStrategy, e.MergeStrategy),
		MissingFile: MissingFile{Handler: cmp.Or(later.Handler, e.Handler)},
	}
	if merged.MergeStrategy == "fallback" {
		merged.Values = slices.Concat(later.Values, e.Values)
	}
	return merged
}

func parse(path, text string) (*state, error) {
	all := &state{}
	strict, loose := yaml.NewDecoder(strings.NewReader(text)), yaml.NewDecoder(strings.NewReader(text))
	strict.KnownFields(true)
	for {
		var one state
		var places struct {
			Releases []yaml.Node `yaml:"releases"`
		}
		if err := cmp.Or(strict.Decode(&one), loose.Decode(&places)); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil && strings.Contains(text, "{{") && !strings.HasSuffix(path, ".gotmpl") {
			return nil, fmt.Errorf("%w; only a file that ends in .gotmpl is a template", yamlFault(path, err))
		} else if err != nil {
			_, plainer := document.ParseYAML(path, []byte(text), document.Options{}) // It names a tab or a fence.
			return nil, cmp.Or(plainer, yamlFault(path, err))
		}
		for i := range min(len(one.Releases), len(places.Releases)) {
			one.Releases[i].At = fmt.Sprintf("%s:%d", path, places.Releases[i].Line)
		}
		if err := mergo.Merge(all, one, mergo.WithAppendSlice, mergo.WithOverride); err != nil {
			return nil, err
		}
	}
}
