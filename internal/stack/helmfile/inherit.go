package helmfile

import (
	"fmt"
	"maps"
	"slices"

	"dario.cat/mergo"
)

// withDefaultInherit puts the templates of defaultInherit before a release's own, apart from those that it names itself.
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

// inherited merges a release with its templates. As in helmfile, lists are joined, and for
// any other field the last that sets it wins: a later template, and then the release itself.
// To mergo false is unset, so a release cannot turn off a switch that its template turns on.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/state/state_exec_tmpl.go#L160.
//
// Chain has the templates on the way here, to find a cycle.
func (s *state) inherited(spec Spec, chain []string) (Spec, error) {
	var merged Spec
	for _, inherit := range spec.Inherit {
		template, defined := s.Templates[inherit.Template]
		if !defined || slices.Contains(chain, inherit.Template) {
			return spec, fmt.Errorf("the template %q does not exist, or inherits from itself", inherit.Template)
		}
		template, err := s.inherited(template, append(slices.Clone(chain), inherit.Template))
		if err != nil {
			return spec, err
		}
		for _, field := range inherit.Except {
			if err := template.drop(field); err != nil {
				return spec, err
			}
		}
		if err := merged.merge(template); err != nil {
			return spec, err
		}
	}
	err := merged.merge(spec)
	return merged, err
}

// drop empties a field that an entry of inherit lists under except.
func (s *Spec) drop(field string) error {
	switch field {
	case "labels":
		s.Labels = nil
	case "secrets":
		s.Secrets = nil
	case "set":
		s.Set = nil
	case "setString":
		s.SetString = nil
	case "setTemplate":
		s.SetTemplate = nil
	case "values":
		s.Values = nil
	case "valuesTemplate":
		s.ValuesTemplate = nil
	default:
		return fmt.Errorf("except takes labels, secrets, set, setString, setTemplate, values, valuesTemplate, and not %q", field)
	}
	return nil
}

// merge takes the fields that more sets, and appends its lists. mergo's WithSliceDeepCopy implies WithOverride.
func (s *Spec) merge(more Spec) error {
	more.Labels = maps.Clone(more.Labels) // A template's map is shared by all the releases that inherit it.
	return mergo.Merge(s, more, mergo.WithAppendSlice, mergo.WithSliceDeepCopy)
}
