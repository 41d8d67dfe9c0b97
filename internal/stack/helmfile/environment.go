package helmfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"dario.cat/mergo"
	"go.yaml.in/yaml/v3"

	"hull.dev/hull/internal/data/document"
)

// environment holds the state values, in three layers from the weakest. Templates see it as .Environment.
type environment struct {
	Name, KubeContext       string
	Defaults, Values, Flags tree
}

func (e environment) under(strong environment) environment {
	return environment{
		Name: cmp.Or(strong.Name, e.Name), KubeContext: cmp.Or(strong.KubeContext, e.KubeContext),
		Defaults: overlay(e.Defaults, strong.Defaults, wholeLists), Values: overlay(e.Values, strong.Values, wholeLists),
		Flags: overlay(e.Flags, strong.Flags, itemByItem),
	}
}

func (e environment) merged() tree {
	return copied(overlay(overlay(e.Defaults, e.Values, wholeLists), e.Flags, itemByItem)).(tree)
}

// listRule says how a list takes the place of another.
type listRule int

const (
	// wholeLists replaces a list, unless the new one has gaps.
	wholeLists listRule = iota
	itemByItem
)

// overlay merges maps key by key. A null does not replace a value.
func overlay(weak, strong tree, rule listRule) tree {
	out := tree{}
	maps.Copy(out, weak)
	for key, value := range strong {
		out[key] = overlayValue(out[key], value, rule)
	}
	return out
}

func overlayValue(weak, strong any, rule listRule) any {
	switch top := strong.(type) {
	case nil:
		return weak
	case tree:
		if base, isMap := weak.(tree); isMap {
			return overlay(base, top, rule)
		}
	case []any:
		hasGap := slices.ContainsFunc(top, func(item any) bool { return item == nil })
		if base, isList := weak.([]any); isList && (rule == itemByItem || hasGap) {
			items := make([]any, max(len(base), len(top)))
			copy(items, base)
			for i, item := range top {
				items[i] = overlayValue(items[i], item, rule)
			}
			return items
		}
	}
	return strong
}

// scope is what templates see.
type scope struct {
	Environment                   environment
	Values, StateValues           tree
	Namespace, KubeContext, Chart string
	Release                       releaseScope

	// Hooks see these too.
	Event struct {
		Name  string
		Error error
	}
	HelmfileCommand string
}

type releaseScope struct {
	Name, Namespace, Chart, ChartVersion, Version, KubeContext string
	Labels                                                     map[string]string
}

func scopeOf(e environment, namespace string) scope {
	merged := e.merged()
	e.Values = copied(overlay(e.Values, e.Flags, itemByItem)).(tree)
	return scope{Environment: e, Values: merged, StateValues: merged, Namespace: namespace}
}

// environmentOf reads the values and secrets of the chosen environment, and lays them over those that came before.
func (l *loader) environmentOf(s *state, dir string, before environment) (environment, error) {
	spec := s.Environments[l.Environment]
	secrets := tree{}
	for _, pattern := range spec.Secrets {
		files, err := l.findValues(dir, pattern, cmp.Or(spec.Handler, s.Handler))
		for _, file := range files {
			var text string
			if text, err = l.textOf(l.ctx, valuesFile{path: file, mustBeEncrypted: true}, &l.stack.encrypted); err == nil {
				err = mergeText(secrets, file, text, "")
			}
			if err != nil {
				break
			}
		}
		if err != nil {
			return before, err
		}
	}
	own, err := l.stateValues(dir, environmentSpec{
		Values: spec.Values, MergeStrategy: spec.MergeStrategy, MissingFile: spec.MissingFile,
	}, before)
	if err != nil {
		return before, err
	}
	defaults, err := l.stateValues(dir, environmentSpec{Values: s.Values}, before)
	after := before.under(environment{Values: mergedInto(own, secrets)})
	after.KubeContext = cmp.Or(before.KubeContext, spec.KubeContext)
	after.Defaults = mergedInto(copied(after.Defaults).(tree), defaults)
	return after, err
}

// findValues notes a file that is absent, since state values may decide which releases there are.
func (l *loader) findValues(dir, pattern, handler string) ([]string, error) {
	files, err := l.find(dir, pattern, handler)
	if len(files) == 0 {
		l.skip(within(dir, pattern))
	}
	return files, err
}

func (l *loader) skip(path string) {
	if !slices.Contains(l.stack.Skipped, path) {
		l.stack.Skipped = append(l.stack.Skipped, path)
	}
}

func mergedInto(weak, strong tree) tree {
	_ = mergo.Merge(&weak, strong, mergo.WithOverride) // Two maps of one type always merge.
	return weak
}

// stateValues merges a list of files and maps.
func (l *loader) stateValues(dir string, spec environmentSpec, seen environment) (tree, error) {
	if !slices.Contains([]string{"", "override", "fallback"}, spec.MergeStrategy) {
		return nil, fmt.Errorf("mergeStrategy is override or fallback, not %q", spec.MergeStrategy)
	}
	all := tree{}
	for _, entry := range spec.Values {
		pattern, isPath := entry.(string)
		if inline, isMap := copied(entry).(tree); isMap {
			mergeBy(all, inline, spec.MergeStrategy)
			continue
		} else if !isPath {
			return nil, errors.New("an entry of values is neither a path nor a map")
		}
		files, err := l.findValues(dir, pattern, spec.Handler)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			data := scopeOf(seen, "")
			if spec.MergeStrategy == "fallback" {
				data.Values = mergedInto(copied(all).(tree), data.Values)
			}
			text, err := l.textOf(l.ctx, valuesFile{path: file, scope: func() scope { return data }}, &l.stack.encrypted)
			if err := cmp.Or(err, mergeText(all, file, text, spec.MergeStrategy)); err != nil {
				return nil, err
			}
			if written, _ := l.readBytes(file); document.IsBlank(written) { // As a command that failed leaves it.
				l.skip(file)
			}
		}
	}
	return all, nil
}

func mergeText(into tree, file, text, strategy string) error {
	var more tree
	if err := yaml.Unmarshal([]byte(text), &more); err != nil {
		return yamlFault(file, err)
	}
	mergeBy(into, copied(more).(tree), strategy)
	return nil
}

func mergeBy(into, more tree, strategy string) {
	if strategy == "fallback" {
		maps.Copy(into, overlay(more, into, wholeLists))
	} else {
		mergedInto(into, more)
	}
}
