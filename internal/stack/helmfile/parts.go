package helmfile

import (
	"cmp"
	"fmt"
	"strings"

	"dario.cat/mergo"
)

// partSeparator is found in the text, and not by a YAML parser, because a template is no YAML until it is rendered.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/app/desired_state_file_loader.go#L228.
const partSeparator = "\n---\n"

// readParts reads a file into f, part by part. The path is f's own, or that of a base.
// Given are the state values from outside, which beat the file's own.
func (l *loader) readParts(f *File, path string, given environment) error {
	text, err := l.read(path)
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		l.skip(path)
	}
	if err := l.checkLayout(path, text); err != nil {
		return err
	}
	linesBefore := 0
	for part := range strings.SplitSeq(text, partSeparator) {
		padded := strings.Repeat("\n", linesBefore) + part // So a line number in an error is that of the whole file.
		linesBefore += strings.Count(part+partSeparator, "\n")
		if err := l.readPart(f, path, padded, f.env.under(given)); err != nil {
			return err
		}
		// Stop at once, since the later parts would fail for lack of the environment's values.
		if path == f.Path && f.state.lacksEnvironment(l.Environment) {
			return errNoEnvironment
		}
	}
	return nil
}

// readPart renders and parses one part, and lays it over what f has so far. Seen are the state values that its templates see.
func (l *loader) readPart(f *File, path, text string, seen environment) (err error) {
	if l.isTemplate(path) {
		if text, err = l.rendererIn(l.ctx, f.Dir()).render(path, text, scopeOf(seen, l.Namespace)); err != nil {
			return err
		}
	}
	part, err := parse(l.Named(path), text)
	if err != nil {
		return err
	}
	l.checkHandlers(path, part)
	if part, err = l.withBases(f, path, part, seen); err != nil {
		return err
	}
	if f.env, err = l.environmentOf(part, f.Dir(), seen); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	f.context = cmp.Or(part.Environments[l.Environment].KubeContext, f.context)
	if f.state == nil {
		f.state = part
		return nil
	}
	return mergo.Merge(f.state, part, mergo.WithOverride) // A list of a later part replaces that of an earlier one.
}

// lacksEnvironment reports whether a state defines environments, but not the one that is asked for.
func (s *state) lacksEnvironment(name string) bool {
	if name == defaultEnvironment || len(s.Environments) == 0 {
		return false
	}
	_, defined := s.Environments[name]
	return !defined
}

func (m *Machine) isTemplate(path string) bool {
	return m.Variables.RenderYAML || strings.HasSuffix(path, templateEnding)
}
