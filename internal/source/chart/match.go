package chart

import (
	"bytes"
	"maps"
	"path"
	"reflect"
	"slices"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

// This file tells whether two charts are one, whatever form each is in. It compares them as Helm loads them,
// since helm package rewrites Chart.yaml and unpacks the subcharts.

// Matches reports whether another chart has the same name, version, templates, files and defaults.
// It leaves out the subcharts, and the files that a bundle lacks.
func (c *Chart) Matches(other *Chart) (bool, error) {
	a, err := c.load()
	if err != nil {
		return false, err
	}
	b, err := other.load()
	if err != nil {
		return false, err
	}
	return sameFiles(a, b) && sameDefaults(a.Values, b.Values, nil), nil
}

// Matches reports whether Helm would have made this record of a chart.
func (r *Recorded) Matches(c *Chart) (bool, error) {
	if c.metadata.Version != r.chart.Metadata.Version {
		return false, nil
	}
	loaded, err := c.load()
	if err != nil {
		return false, err
	}
	if chartutil.ProcessDependencies(loaded, r.given) != nil {
		return false, nil //nolint:nilerr // The recorded chart took these values, so this is another.
	}
	sameDependencies := slices.EqualFunc(r.chart.Metadata.Dependencies, loaded.Metadata.Dependencies, sameDependency)
	if !sameDependencies || !sameFiles(r.chart, loaded) {
		return false, nil
	}
	return sameDefaults(r.chart.Values, loaded.Values, r.given), nil
}

func sameDependency(a, b *helmchart.Dependency) bool {
	return [3]string{a.Name, a.Version, a.Condition} == [3]string{b.Name, b.Version, b.Condition}
}

func sameFiles(a, b *helmchart.Chart) bool {
	identity := func(m *helmchart.Metadata) [3]string { return [3]string{m.Name, m.Version, m.AppVersion} }
	return identity(a.Metadata) == identity(b.Metadata) && maps.EqualFunc(ownFiles(a), ownFiles(b), bytes.Equal)
}

// ownFiles returns a chart's templates, schema and other files, by name.
func ownFiles(c *helmchart.Chart) map[string][]byte {
	files := map[string][]byte{"values.schema.json": c.Schema}
	for _, file := range slices.Concat(c.Templates, c.Files) {
		if !isStray(c.Name(), file.Name) {
			files[file.Name] = file.Data
		}
	}
	return files
}

// isOwnArchive reports whether a file in a chart's folder is an archive that was made of that chart.
func isOwnArchive(chart, file string) bool {
	matches, _ := path.Match(chart+"-*.tgz", file)
	return matches
}

// sameDefaults compares a record's defaults with a chart's. A null counts as absent, since versions of Helm differ in which
// they keep. A recorded default may also be the given value, since helm upgrade --reuse-values stores those as defaults:
// https://github.com/helm/helm/blob/v4.3.2/pkg/action/upgrade.go#L626
func sameDefaults(recorded, own, given any) bool {
	recordedMap, isMap := recorded.(map[string]any)
	ownMap, ownIsMap := own.(map[string]any)
	givenMap, _ := given.(map[string]any)
	if given != nil && reflect.DeepEqual(recorded, given) {
		return true
	}
	if !isMap || !ownIsMap {
		return reflect.DeepEqual(recorded, own)
	}
	for _, keys := range []map[string]any{recordedMap, ownMap} {
		for key := range keys {
			if !sameDefaults(recordedMap[key], ownMap[key], givenMap[key]) {
				return false
			}
		}
	}
	return true
}
