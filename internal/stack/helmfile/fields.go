package helmfile

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// renderFields renders the fields that may be templates themselves. One field may refer to another through
// .Release, so it renders them again until they no longer change, as often as helmfile would.
func (r *Release) renderFields(ctx context.Context, written Spec) error {
	const rounds = 6
	r.Spec = written
	for range rounds {
		fields := fieldRenderer{renderer: r.File.machine.rendererIn(ctx, r.File.Dir()), scope: sync.OnceValue(r.scope)}
		next := fields.spec(written)
		if fields.err != nil {
			return fields.err
		}
		if reflect.DeepEqual(next, r.Spec) {
			return nil
		}
		r.Spec = next
	}
	return errors.New("its fields refer to each other in a cycle")
}

// fieldRenderer renders many small templates. After the first error it renders no more, so its caller checks err once.
type fieldRenderer struct {
	*renderer
	// scope is a function because it copies all state values, and most fields are no templates.
	scope func() scope
	err   error
}

func (f *fieldRenderer) spec(s Spec) Spec {
	for _, field := range []*string{&s.Name, &s.Chart, &s.Namespace, &s.Version} {
		*field = strings.TrimSpace(f.text(*field))
	}
	s.Installed = f.switchOr(s.InstalledTemplate, s.Installed)
	s.Wait = f.switchOr(s.WaitTemplate, s.Wait)
	s.Verify = f.switchOr(s.VerifyTemplate, s.Verify)
	s.Labels = maps.Clone(s.Labels)
	for key, value := range s.Labels {
		s.Labels[key] = f.text(value)
	}
	// What valuesTemplate and setTemplate give comes first, and so is weaker than values and set.
	fromValuesTemplate := f.inlineValues(s.ValuesTemplate)
	s.Set = append(f.settings(s.SetTemplate), s.Set...)
	s.Values = f.paths(append(fromValuesTemplate, s.Values...))
	s.Secrets = f.paths(s.Secrets)
	s.Needs = f.texts(s.Needs)
	s.PostRendererArgs = f.texts(s.PostRendererArgs)
	return s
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

// switchOr renders a template of true or false. If there is none, it returns otherwise.
func (f *fieldRenderer) switchOr(template string, otherwise *bool) *bool {
	if template == "" {
		return otherwise
	}
	on := new(bool)
	f.decode(template, on)
	return on
}

// paths renders the entries that are paths, and leaves the maps as they are.
func (f *fieldRenderer) paths(entries []any) (rendered []any) {
	for _, entry := range entries {
		if text, isPath := entry.(string); isPath {
			entry = f.text(text)
		}
		rendered = append(rendered, entry)
	}
	return rendered
}

// inlineValues renders the entries that are maps, each as one text of YAML, and leaves the paths as they are.
func (f *fieldRenderer) inlineValues(entries []any) (rendered []any) {
	for _, entry := range entries {
		if _, isPath := entry.(string); !isPath {
			text, _ := toYAML(entry) // It was read from YAML.
			entry = nil
			f.decode(text, &entry)
		}
		rendered = append(rendered, entry)
	}
	return rendered
}

func (f *fieldRenderer) settings(settings []setting) (rendered []setting) {
	for _, s := range settings {
		rendered = append(rendered, setting{Name: f.text(s.Name), Value: f.text(s.Value), File: f.text(s.File), Values: f.texts(s.Values)})
	}
	return rendered
}

// decode renders a template of YAML, and reads the result into a value.
func (f *fieldRenderer) decode(template string, into any) {
	text := f.text(template)
	if f.err == nil {
		f.err = yaml.Unmarshal([]byte(text), into)
	}
}
