package helmfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"hull.dev/hull/internal/data/document"
)

// environment holds the state values. Templates see it as .Environment, so its fields are exported.
type environment struct {
	Name, KubeContext string
	// These are three layers, from the weakest: a file's top-level values, its environment's values, and --state-values-set.
	Defaults, Values, Flags tree
}

// under lays a stronger environment over this one, layer by layer.
func (e environment) under(strong environment) environment {
	return environment{
		Name:        cmp.Or(strong.Name, e.Name),
		KubeContext: cmp.Or(strong.KubeContext, e.KubeContext),
		Defaults:    overlay(e.Defaults, strong.Defaults, wholeLists),
		Values:      overlay(e.Values, strong.Values, wholeLists),
		Flags:       overlay(e.Flags, strong.Flags, itemByItem),
	}
}

// merged returns the three layers as one tree, which the caller may change.
func (e environment) merged() tree {
	fromFiles := overlay(e.Defaults, e.Values, wholeLists)
	return copyTree(overlay(fromFiles, e.Flags, itemByItem))
}

// environmentOf reads the state values that one part adds, and lays them over those that came before.
func (l *loader) environmentOf(part *state, dir string, before environment) (environment, error) {
	spec := part.Environments[l.Environment]
	spec.Config = cmp.Or(spec.Config, part.Config)
	secrets, err := l.stateSecrets(dir, spec.Secrets, spec.or(part.MissingFile))
	if err != nil {
		return before, err
	}
	plain, err := l.stateValues(dir, spec, before)
	if err != nil {
		return before, err
	}
	defaults, err := l.stateValues(dir, environmentSpec{Values: part.Values}, before)
	if err != nil {
		return before, err
	}
	after := before.under(environment{Values: mergedInto(plain, secrets)})
	after.KubeContext = cmp.Or(before.KubeContext, spec.KubeContext)
	after.Defaults = mergedInto(copyTree(after.Defaults), defaults)
	return after, nil
}

// stateSecrets decrypts and merges an environment's files of secrets.
func (l *loader) stateSecrets(dir string, patterns []string, missing MissingFile) (tree, error) {
	all := tree{}
	for _, pattern := range patterns {
		files, err := l.findValues(dir, pattern, missing)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			secrets, err := l.readValues(dir, valuesFile{path: file, mustBeEncrypted: true})
			if err != nil {
				return nil, err
			}
			mergedInto(all, secrets)
		}
	}
	return all, nil
}

// fallback is the mergeStrategy under which an earlier entry of values beats a later one.
const fallback = "fallback"

// stateValues merges spec.Values, whose entries are maps or paths. Templates among the files see the values in seen.
func (l *loader) stateValues(dir string, spec environmentSpec, seen environment) (tree, error) {
	if !slices.Contains([]string{"", "override", fallback}, spec.MergeStrategy) {
		return nil, fmt.Errorf("mergeStrategy is override or fallback, not %q", spec.MergeStrategy)
	}
	all := tree{}
	for _, entry := range spec.Values {
		switch entry := copyValue(entry).(type) {
		case tree:
			mergeBy(spec.MergeStrategy, all, entry)
		case string:
			if err := l.mergeFiles(all, dir, entry, spec, seen); err != nil {
				return nil, err
			}
		default:
			return nil, errors.New("an entry of values is neither a path nor a map")
		}
	}
	return all, nil
}

// mergeFiles merges the files of state values that a pattern names into all.
func (l *loader) mergeFiles(all tree, dir, pattern string, spec environmentSpec, seen environment) error {
	files, err := l.findValues(dir, pattern, spec.MissingFile)
	if err != nil {
		return err
	}
	for _, file := range files {
		data := scopeOf(seen, "")
		if spec.MergeStrategy == fallback { // Only then does a template see the earlier entries of the same list.
			data.Values = mergedInto(copyTree(all), data.Values)
		}
		more, err := l.readValues(dir, valuesFile{path: file, scope: func() scope { return data }})
		if err != nil {
			return err
		}
		mergeBy(spec.MergeStrategy, all, more)
		// A command that fails leaves an empty file behind its redirection, so that counts as absent.
		if written, _ := l.readBytes(file); document.IsBlank(written) {
			l.skip(file)
		}
	}
	return nil
}

// findValues is find, and notes an absent file as skipped, since state values may decide which releases there are.
func (l *loader) findValues(dir, pattern string, missing MissingFile) ([]string, error) {
	files, err := l.find(l.ctx, dir, pattern, missing)
	if len(files) == 0 {
		l.skip(shownPath(dir, pattern))
	}
	return files, err
}

// readValues leaves ref+ addresses as they are. They are resolved once a template has put them into a release's values.
func (l *loader) readValues(dir string, file valuesFile) (tree, error) {
	text, err := l.textOf(l.ctx, file, referrer{dir, &l.stack.encrypted})
	if err != nil {
		return nil, err
	}
	var values tree
	if err := yaml.Unmarshal([]byte(text), &values); err != nil {
		return nil, yamlError(file.path, err)
	}
	return copyTree(values), nil
}

func mergeBy(strategy string, into, more tree) {
	if strategy == fallback {
		maps.Copy(into, overlay(more, into, wholeLists))
	} else {
		mergedInto(into, more)
	}
}
