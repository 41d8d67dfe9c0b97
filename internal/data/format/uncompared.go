package format

import (
	"fmt"
	"maps"
	"slices"
)

// UncomparedDifferences returns a warning for each way in which two files differ outside their data, and that may still matter.
func UncomparedDifferences(old, new *File) (warnings []error) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Errorf(format, args...)) }
	if setAndDifferent(old.Root, new.Root) {
		warn("the root elements differ: <%s> in %s, <%s> in %s", old.Root, old.Name, new.Root, new.Name)
	}
	if path := reordered(old.order, new.order); path != "" {
		warn("%s: the elements in %s are in a different order, which counts as no change", new.Name, path)
	}
	if path := repadded(old.padding, new.padding); path != "" && old.Format == new.Format {
		warn("%s: the text of %s has other spaces around it, which counts as no change", new.Name, path)
	}
	if setAndDifferent(old.Title, new.Title) {
		warn("the titles above the tables of %s and %s differ", old.Name, new.Name)
	}
	// Columns are compared as the keys of rows, so without rows nothing else would show this.
	noRows := old.hasOnlyHeader() && new.hasOnlyHeader()
	if noRows && !slices.Equal(slices.Sorted(slices.Values(old.columns)), slices.Sorted(slices.Values(new.columns))) {
		warn("%s and %s have no rows, and their headers differ", old.Name, new.Name)
	}
	return warnings
}

func setAndDifferent(a, b string) bool {
	bothSet := a != "" && b != ""
	return bothSet && a != b
}

func (f *File) hasOnlyHeader() bool { return f.columns != nil && f.Documents[0].IsZero() }

// reordered returns the path of an element whose children of different names have changed places, or nothing.
func reordered(old, new map[string][]string) string {
	shared := func(steps, others []string) []string {
		known := map[string]bool{}
		for _, step := range others {
			known[step] = true
		}
		return slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return !known[step] })
	}
	for _, path := range slices.Sorted(maps.Keys(old)) {
		if !slices.Equal(shared(old[path], new[path]), shared(new[path], old[path])) {
			return path
		}
	}
	return ""
}

// repadded returns the path of an element whose text has other blanks around it, or nothing.
func repadded(old, new map[string][2]string) string {
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(old)), slices.Sorted(maps.Keys(new))) {
		if old[path] != new[path] {
			return path
		}
	}
	return ""
}
