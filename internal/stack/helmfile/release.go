package helmfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"dario.cat/mergo"
	"go.yaml.in/yaml/v3"
)

// Release is one with its templates inherited and rendered, and the file's defaults filled in.
type Release struct {
	Spec
	File *File
	// Enabled is its condition, and Selected says that the selectors take it.
	Enabled, Selected bool
	// Alternative is where the release would go without helmfile's variables, and with the first of several parts' contexts.
	// An earlier run may have deployed it there.
	Alternative Place
}

// Place is a context and a namespace. An empty one is the kubeconfig's.
type Place struct {
	Context, Namespace string
}

// Wanted is false for a release that is to be uninstalled.
func (r *Release) Wanted() bool { return r.Installed == nil || *r.Installed }

// ID is how needs names the release in full.
func (r *Release) ID() string { return r.KubeContext + "/" + r.Namespace + "/" + r.Name }

// Context is the kubeconfig's context for the release, or "" for the current one.
func (r *Release) Context() string { return cmp.Or(r.KubeContext, r.File.context) }

// Fault gives an error the release's place and name.
func (r *Release) Fault(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: release %s: %w", r.At, r.Name, err)
}

func (f *File) resolveReleases(ctx context.Context, selectors []string) error {
	for _, written := range f.state.Releases {
		r := &Release{Spec: written, File: f}
		if err := r.resolve(ctx, selectors); err != nil {
			return r.Fault(err)
		}
		f.Releases = append(f.Releases, r)
	}
	return f.applyLock()
}

func (r *Release) resolve(ctx context.Context, selectors []string) error {
	s := r.File.state
	spec, err := s.inherited(s.withDefaultInherit(r.Spec), nil)
	if err != nil {
		return err
	}
	spec.At, spec.Chart = r.At, cmp.Or(spec.Chart, spec.Directory)
	spec.KubeContext = cmp.Or(spec.KubeContext, s.Defaults.KubeContext)
	spec.KubeVersion, spec.Handler = cmp.Or(spec.KubeVersion, s.KubeVersion), cmp.Or(spec.Handler, s.Handler)
	if len(spec.APIVersions) == 0 {
		spec.APIVersions = s.APIVersions
	}
	labels := map[string]string{}
	maps.Copy(labels, spec.Labels)
	maps.Copy(labels, s.CommonLabels)
	spec.Labels = labels

	if err := r.renderFields(ctx, spec); err != nil {
		return err
	}
	if r.Name == "" || r.Chart == "" {
		return errors.New("a release needs a name and a chart")
	}
	if err := mergo.Merge(&r.Switches, s.Defaults.Switches, mergo.WithoutDereference); err != nil {
		return err
	}
	r.Alternative = r.alternative()
	r.Namespace, r.KubeContext = cmp.Or(s.Namespace, r.Namespace), cmp.Or(s.KubeContext, r.KubeContext)
	for i, need := range r.Needs {
		parts := strings.Split(need, "/")
		id := []string{r.KubeContext, r.Namespace, parts[len(parts)-1]}
		if len(parts) > 1 {
			id[1] = cmp.Or(s.Namespace, parts[len(parts)-2])
		}
		if len(parts) > 2 {
			id[0] = cmp.Or(s.KubeContext, strings.Join(parts[:len(parts)-2], "/"))
		}
		r.Needs[i] = strings.Join(id, "/")
	}
	maps.Copy(r.Labels, map[string]string{"name": r.Name, "namespace": r.Namespace, "chart": path.Base(r.Chart)})
	if r.Enabled, err = condition(r.Condition, r.File.env.merged()); err != nil {
		return err
	}
	r.Selected, err = selects(selectors, r.Labels)
	return err
}

// alternative is called while the release still has its own namespace and context.
func (r *Release) alternative() Place {
	f := r.File
	own := Place{cmp.Or(r.KubeContext, f.env.KubeContext), r.Namespace}
	if !f.contextByVariable {
		own.Context = cmp.Or(f.state.KubeContext, own.Context)
	}
	if !f.namespaceByVariable {
		own.Namespace = cmp.Or(f.state.Namespace, own.Namespace)
	} else if own.Namespace == f.state.Namespace && f.machine.isTemplate(f.Path) { // It may come from {{ .Namespace }}.
		own.Namespace = ""
	}
	return own
}

func (s *state) withDefaultInherit(spec Spec) Spec {
	own := spec.Inherit
	spec.Inherit = nil
	for _, name := range s.Inherit {
		if !slices.ContainsFunc(own, func(i inheritance) bool { return i.Template == name }) {
			spec.Inherit = append(spec.Inherit, inheritance{Template: name})
		}
	}
	spec.Inherit = append(spec.Inherit, own...)
	return spec
}

// inherited lays a release under its templates, as helmfile does: lists are joined, and otherwise the first that sets a field wins.
func (s *state) inherited(spec Spec, chain []string) (merged Spec, err error) {
	for _, inherit := range spec.Inherit {
		template, defined := s.Templates[inherit.Template]
		if !defined || slices.Contains(chain, inherit.Template) {
			return spec, fmt.Errorf("the template %q does not exist, or inherits from itself", inherit.Template)
		}
		if template, err = s.inherited(template, append(slices.Clone(chain), inherit.Template)); err != nil {
			return spec, err
		}
		fields := map[string]any{
			"labels": &template.Labels, "values": &template.Values, "valuesTemplate": &template.ValuesTemplate, "secrets": &template.Secrets,
			"set": &template.Set, "setTemplate": &template.SetTemplate, "setString": &template.SetString,
		}
		for _, name := range inherit.Except {
			if fields[name] == nil {
				return spec, fmt.Errorf("except takes %s, and not %q", strings.Join(slices.Sorted(maps.Keys(fields)), ", "), name)
			}
			reflect.ValueOf(fields[name]).Elem().SetZero()
		}
		if err := join(&merged, template); err != nil {
			return spec, err
		}
	}
	err = join(&merged, spec)
	return merged, err
}

func join(into *Spec, more Spec) error {
	more.Labels = maps.Clone(more.Labels)
	return mergo.Merge(into, more, mergo.WithAppendSlice, mergo.WithSliceDeepCopy)
}

func (r *Release) scope() scope {
	data := scopeOf(r.File.env, r.File.state.Namespace)
	data.KubeContext = r.File.state.KubeContext
	data.Environment.Values = copied(r.File.env.Values).(tree) // Here helmfile leaves the flags out.
	data.Release = releaseScope{r.Name, r.Namespace, r.Chart, r.Version, r.Version, r.KubeContext, r.Labels}
	return data
}

// renderFields renders the fields that may be templates themselves, until they no longer change.
func (r *Release) renderFields(ctx context.Context, written Spec) error {
	const rounds = 6
	r.Spec = written
	for range rounds {
		fields := fieldRenderer{renderer: &renderer{Machine: r.File.machine, ctx: ctx, dir: r.File.Dir()}, scope: sync.OnceValue(r.scope)}
		next := fields.spec(written)
		if fields.err != nil || reflect.DeepEqual(next, r.Spec) {
			return fields.err
		}
		r.Spec = next
	}
	return errors.New("its fields refer to each other in a cycle")
}

// fieldRenderer keeps its first error.
type fieldRenderer struct {
	*renderer
	scope func() scope
	err   error
}

func (f *fieldRenderer) text(text string) string {
	if f.err != nil || !strings.Contains(text, "{{") {
		return text
	}
	text, f.err = f.render("a field", text, f.scope())
	return text
}

func (f *fieldRenderer) texts(texts []string) (rendered []string) {
	for _, text := range texts {
		rendered = append(rendered, f.text(text))
	}
	return rendered
}

func (f *fieldRenderer) paths(entries []any) (rendered []any) {
	for _, entry := range entries {
		if text, isPath := entry.(string); isPath {
			entry = f.text(text)
		}
		rendered = append(rendered, entry)
	}
	return rendered
}

// decode renders YAML, and reads the result into a value.
func (f *fieldRenderer) decode(text string, into any) {
	if text = f.text(text); f.err == nil {
		f.err = yaml.Unmarshal([]byte(text), into)
	}
}

func (f *fieldRenderer) spec(s Spec) Spec {
	for _, field := range []*string{&s.Name, &s.Chart, &s.Namespace, &s.Version} {
		*field = strings.TrimSpace(f.text(*field))
	}
	for field, text := range map[**bool]string{&s.Installed: s.InstalledTemplate, &s.Wait: s.WaitTemplate, &s.Verify: s.VerifyTemplate} {
		if text != "" {
			*field = new(bool)
			f.decode(text, *field)
		}
	}
	s.Labels = maps.Clone(s.Labels)
	for key, value := range s.Labels {
		s.Labels[key] = f.text(value)
	}
	var templated []any
	for _, entry := range s.ValuesTemplate {
		if _, isPath := entry.(string); !isPath {
			text, _ := toYAML(entry) // It was read from YAML.
			entry = nil
			f.decode(text, &entry)
		}
		templated = append(templated, entry)
	}
	var settings []setting
	for _, set := range s.SetTemplate {
		settings = append(settings, setting{f.text(set.Name), f.text(set.Value), f.text(set.File), f.texts(set.Values)})
	}
	s.Values, s.Secrets, s.Set = f.paths(append(templated, s.Values...)), f.paths(s.Secrets), append(settings, s.Set...)
	s.Needs, s.PostRendererArgs = f.texts(s.Needs), f.texts(s.PostRendererArgs)
	return s
}

func condition(dotted string, stateValues tree) (bool, error) {
	if dotted == "" {
		return true, nil
	}
	holder, isSwitch := strings.CutSuffix("."+dotted, ".enabled")
	if !isSwitch {
		return false, fmt.Errorf("the condition %s does not end in .enabled", dotted)
	}
	settings, isMap := getOrNil(holder, stateValues).(tree)
	if !isMap {
		return false, fmt.Errorf("the condition %s names no map of the state values", dotted)
	}
	return settings["enabled"] == true, nil
}
