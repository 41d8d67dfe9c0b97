package render

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strconv"
	"sync"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/sync/errgroup"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/hullpkg/expr"
	"hull.dev/hull/internal/source/hullpkg/pack"
)

// A renderer is the state of one render.
type renderer struct {
	in       Input
	content  *pack.Content
	scope    *expr.Scope
	partials map[string]term
	// files are those that expressions have read, by path.
	files    map[string][]byte
	warnings []error

	output, computed, iterations *budget

	// trail is the loops and partials that led to the term being evaluated, and depth how deep its node lies.
	trail []frame
	depth int
	// unit is the outermost expression or operand being evaluated, and reads the values it has read.
	unit  unit
	reads []document.Input

	generator
}

func newRenderer(ctx context.Context, p *pack.Package, in Input) (*renderer, error) {
	choice := pack.Choice{Profile: in.Profile, Environment: in.Environment, Overrides: in.Overrides, Edits: in.Edits, Decrypt: in.Decrypt}
	content, err := p.Compose(ctx, choice)
	if err != nil {
		return nil, err
	}
	r := &renderer{
		in: in, content: content, partials: map[string]term{}, files: map[string][]byte{},
		output:     &budget{ctx: ctx, limit: source.MaxOutput, exhausted: errTooMuchOutput},
		computed:   &budget{ctx: ctx, limit: MaxComputed, exhausted: errTooMuchComputed},
		iterations: &budget{ctx: ctx, limit: source.MaxIterations, exhausted: errTooManyIterations},
		generator:  generator{generated: map[string]*document.Node{}, keyCounts: map[string]int{}},
	}
	roots := expr.Roots{Release: releaseRoot(in.Release), Package: packageRoot(p)}
	if roots.Capabilities, err = capabilitiesRoot(in.Capabilities); err != nil {
		return nil, err
	}
	if roots.Values, err = r.labelled(content.Values, ""); err != nil {
		return nil, err
	}
	if !in.SkipSchema {
		if err := content.Validate(ctx); err != nil {
			return nil, err
		}
	}
	r.scope = expr.NewScope(roots, &host{
		renderer: r, fileNames: sync.OnceValues(content.FileNames),
		lookups: map[[4]string]*document.Node{}, texts: map[string]term{},
	})
	for _, file := range content.Partials {
		if err := r.compilePartials(file); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *renderer) compilePartials(file *pack.File) error {
	c, documents, err := parse(file.Name, file.Data, r.output)
	if err != nil {
		return err
	}
	for _, d := range documents {
		if d.Kind != document.Map {
			return c.place(d).errorf("a file whose name starts with _ holds a map of partials, not a %s", d.Kind)
		}
		if object.Is(d) && d.Get("metadata") != nil {
			r.warnings = append(r.warnings, c.place(d).errorf("this object is left out, since the file's name starts with _"))
		}
		named, err := c.compileEntries(d.Fields, c.place(d))
		if err != nil {
			return err
		}
		for _, e := range named.entries {
			if e.computed != nil {
				return e.errorf("the name of a partial cannot hold an expression")
			}
			r.partials[e.key] = e.value
		}
	}
	return nil
}

// inParallel is for parsing, which is most of the cost of a package with many files.
// It returns the error of the earliest file in the list, so that the message does not depend on timing.
func inParallel[T any](files []*pack.File, read func(*pack.File) (T, error)) ([]T, error) {
	results, errs := make([]T, len(files)), make([]error, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		group.Go(func() error {
			results[i], errs[i] = read(file)
			return errs[i]
		})
	}
	if group.Wait() != nil {
		return nil, cmp.Or(errs...)
	}
	return results, nil
}

func textField(key, text string) document.Field {
	return document.Field{Key: key, Value: document.NewString(text)}
}

func releaseRoot(release Release) *document.Node {
	return document.NewMap(
		textField("name", release.Name),
		textField("namespace", release.Namespace),
		document.Field{Key: "revision", Value: document.NewInt(int64(release.Revision))},
		document.Field{Key: "isInstall", Value: document.NewBool(!release.IsUpgrade)},
		document.Field{Key: "isUpgrade", Value: document.NewBool(release.IsUpgrade)},
	)
}

func packageRoot(p *pack.Package) *document.Node {
	return document.NewMap(textField("name", p.Name), textField("version", p.Version), textField("appVersion", p.AppVersion))
}

func capabilitiesRoot(c source.Capabilities) (*document.Node, error) {
	typed := cmp.Or(c.KubeVersion, source.DefaultKubeVersion)
	version, err := semver.NewVersion(typed)
	if err != nil {
		return nil, fmt.Errorf("%q is not a Kubernetes version, such as %s", typed, source.DefaultKubeVersion)
	}
	apis := make([]*document.Node, len(c.APIVersions))
	for i, api := range c.APIVersions {
		apis[i] = document.NewString(api)
	}
	return document.NewMap(
		document.Field{Key: "apiVersions", Value: document.NewList(apis...)},
		document.Field{Key: "kubeVersion", Value: document.NewMap(
			textField("Version", typed),
			textField("GitVersion", typed),
			textField("Major", strconv.FormatUint(version.Major(), 10)),
			textField("Minor", strconv.FormatUint(version.Minor(), 10)),
		)},
	), nil
}
