package helmfile

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"text/template"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/bounded"
)

const (
	// templateEnding marks a helmfile or a file of values as a template.
	templateEnding = ".gotmpl"
	// maxDepth bounds the nesting of include and tpl, and that of helmfiles.
	maxDepth = 100
)

// scope is what templates see. The names of its fields are helmfile's.
type scope struct {
	Environment                   environment
	Values, StateValues           tree
	Namespace, KubeContext, Chart string
	Release                       releaseScope
}

type releaseScope struct {
	Name, Namespace, Chart, ChartVersion, Version, KubeContext string
	Labels                                                     map[string]string
}

// scopeOf returns the scope of a helmfile itself, or of a file of state values.
func scopeOf(e environment, namespace string) scope {
	merged := e.merged()
	e.Values = copyTree(overlay(e.Values, e.Flags, itemByItem))
	return scope{Environment: e, Values: merged, StateValues: merged, Namespace: namespace}
}

// scope returns the scope of a release's fields, values and hooks.
func (r *Release) scope() scope {
	data := scopeOf(r.File.env, r.File.state.Namespace)
	data.KubeContext = r.File.state.KubeContext
	data.Chart = r.File.state.Chart
	data.Environment.Values = copyTree(r.File.env.Values) // Here helmfile leaves --state-values-set out.
	data.Release = releaseScope{
		Name: r.Name, Namespace: r.Namespace, KubeContext: r.KubeContext, Labels: r.Labels,
		Chart: r.Chart, ChartVersion: r.Version, Version: r.Version,
	}
	return data
}

// renderer runs the templates of one folder, where their relative paths start.
type renderer struct {
	*Machine
	ctx context.Context
	dir string

	// These are set while a template runs, and it shares them with all that it calls by tpl and include.
	limits *bounded.Run
	sized  template.FuncMap
	depth  int
}

func (m *Machine) rendererIn(ctx context.Context, dir string) *renderer {
	return &renderer{Machine: m, ctx: ctx, dir: dir}
}

// render runs a template under the limits of a chart's, until the context ends. Name goes before the line in its errors.
func (r *renderer) render(name, text string, data any) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if r.limits != nil { // This is a call of tpl.
		return r.parseAndExecute(name, text, data)
	}
	return bounded.Render(r.ctx, name, func(ctx context.Context, limits *bounded.Run) (string, error) {
		running := *r
		running.ctx = ctx
		running.limits = limits
		running.sized = bounded.Functions()
		return running.parseAndExecute(name, text, data)
	})
}

func (r *renderer) parseAndExecute(name, text string, data any) (string, error) {
	t := template.New(name).Option("missingkey=error")
	if err := r.addHelpers(t); err != nil {
		return "", err
	}
	if err := r.parse(t, name, text); err != nil {
		return "", err
	}
	bounded.AddCheckpoints(t)
	return r.execute(t, name, data)
}

// parse adds a text to t, with the functions whose names it has. To add all of them takes longer than most templates run.
func (r *renderer) parse(t *template.Template, name, text string) error {
	named := template.FuncMap{}
	for _, functions := range []template.FuncMap{commonFunctions(), r.ownFunctions(t)} {
		for name, function := range functions {
			if strings.Contains(text, name) {
				named[name] = function
			}
		}
	}
	t.Funcs(named)
	if name != t.Name() {
		t = t.New(name)
	}
	_, err := t.Parse(text)
	return err
}

// commonFunctions are those that are the same for every template.
var commonFunctions = sync.OnceValue(func() template.FuncMap {
	functions := bounded.Builtins()
	maps.Copy(functions, sprigFunctions())
	return bounded.CheckArguments(functions)
})

// waitingFunctions run another program, which may take as long as it likes.
var waitingFunctions = []string{"exec", "envExec", "fetchSecretValue", "expandSecretRefs"}

// ownFunctions are those that belong to one running template.
func (r *renderer) ownFunctions(t *template.Template) template.FuncMap {
	functions := r.functions(t)
	if r.Checkout == nil { // A checkout that is not trusted runs no program, so all its time is its own.
		for _, name := range waitingFunctions {
			functions[name] = r.limits.Unmetered(functions[name])
		}
	}
	maps.Copy(functions, r.sized)
	return bounded.CheckArguments(functions)
}

// addHelpers parses the folder's _*.tpl files, whose definitions any template there may include.
func (r *renderer) addHelpers(t *template.Template) error {
	helpers, _ := r.glob(filepath.Join(r.dir, "_*.tpl")) // It fails only if the folder's name is a malformed pattern.
	for _, helper := range helpers {
		definitions, err := r.read(helper)
		if err != nil {
			return err
		}
		if err := r.parse(t, helper, definitions); err != nil {
			return err
		}
	}
	return nil
}

func (r *renderer) execute(t *template.Template, name string, data any) (string, error) {
	if r.depth == maxDepth {
		return "", fmt.Errorf("templates nest deeper than the limit of %d", maxDepth)
	}
	r.depth++
	defer func() { r.depth-- }()
	out := limitedOutput{ctx: r.ctx}
	err := t.ExecuteTemplate(&out, name, data)
	return out.text.String(), err
}

// limitedOutput keeps a runaway template from filling the memory with what it prints, and stops it once its context has ended.
type limitedOutput struct {
	ctx  context.Context
	text strings.Builder
}

func (l *limitedOutput) Write(p []byte) (int, error) {
	if l.ctx.Err() != nil {
		return 0, context.Cause(l.ctx)
	}
	if l.text.Len()+len(p) > document.MaxFileSize {
		return 0, fmt.Errorf("it renders more than the limit of %d MiB", document.MaxFileSize>>20)
	}
	return l.text.Write(p)
}
