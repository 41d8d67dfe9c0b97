package helmfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// This file has the mistakes that helmfile refuses, and that the types of spec.go let pass.

// check refuses an entry of helmfiles that does not say what it means.
func (c child) check() error {
	switch {
	case c.Path == "":
		return errors.New("an entry of helmfiles needs a path")
	case c.SelectorsInherited && len(c.Selectors) > 0:
		return errors.New("an entry of helmfiles has either selectors or selectorsInherited, and not both")
	}
	return nil
}

// checkValueEntries refuses an entry that is empty, as a template leaves it where it was to give a path.
func (r *Release) checkValueEntries() error {
	for i, entry := range r.Values {
		if entry == nil || entry == "" {
			return fmt.Errorf("values[%d] is neither a path nor a map", i)
		}
	}
	return nil
}

// checkHandlers makes each missingFileHandler of a part that helmfile does not know count as Error.
// helmfile, too, takes such a file for as long as nothing is missing.
func (l *loader) checkHandlers(path string, part *state) {
	check := func(m *MissingFile) {
		if !slices.Contains([]string{"", "Error", "Warn", "Info", "Debug"}, m.Handler) {
			l.Warn(fmt.Sprintf("%s: missingFileHandler is Error, Warn, Info or Debug, so %q counts as Error", path, m.Handler))
			m.Handler = "Error"
		}
	}
	check(&part.MissingFile)
	for i := range part.Releases {
		check(&part.Releases[i].MissingFile)
	}
	for _, name := range slices.Sorted(maps.Keys(part.Templates)) {
		template := part.Templates[name]
		check(&template.MissingFile)
		part.Templates[name] = template
	}
	for _, name := range slices.Sorted(maps.Keys(part.Environments)) {
		spec := part.Environments[name]
		check(&spec.MissingFile)
		part.Environments[name] = spec
	}
}
