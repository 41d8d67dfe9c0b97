package chart

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
)

// Recorded is a chart as Helm's record has it: without its subcharts. See [helm.Chart].
type Recorded struct {
	chart *helmchart.Chart
	given map[string]any
}

// ReadRecorded parses the chart of one of Helm's records. Its error quotes nothing, since the record holds secrets.
func ReadRecorded(stored helm.Chart) (*Recorded, error) {
	silenceHelm()
	r := &Recorded{chart: &helmchart.Chart{}}
	err := jsonv1.Unmarshal(stored.JSON, r.chart)
	if err == nil && stored.Given != nil {
		err = jsonv1.Unmarshal(stored.Given, &r.given)
	}
	if err != nil || !r.isWhole() {
		return nil, errors.New("the chart in Helm's record cannot be read")
	}
	return r, nil
}

func (r *Recorded) isWhole() bool {
	c := r.chart
	if c.Metadata == nil || slices.Contains(c.Metadata.Dependencies, nil) {
		return false
	}
	if c.Lock != nil && slices.Contains(c.Lock.Dependencies, nil) {
		return false
	}
	return !slices.Contains(slices.Concat(c.Templates, c.Files), nil)
}

// Is reports whether the chart has a package's name and version.
func (r *Recorded) Is(pkg release.Package) bool {
	return r.chart.Metadata.Name == pkg.Name && r.chart.Metadata.Version == pkg.Version
}

// Rebuild returns a chart that renders the record's own templates, and the keys of the subcharts that it lacks.
//
// Those templates may call what a subchart defines, as with a library. So each subchart gets a stand-in
// that renders nothing, with the definitions of its namesake in next. next may be nil.
func (r *Recorded) Rebuild(next *Chart) (_ *Chart, missing []string, err error) {
	offered, declared, err := subchartsOf(next)
	if err != nil {
		return nil, nil, err
	}
	metadata := *r.chart.Metadata
	metadata.Dependencies = nil
	standIns := map[string]*helmchart.Chart{}
	for _, d := range r.chart.Metadata.Dependencies {
		key := cmp.Or(d.Alias, d.Name)
		standIns[key] = standInFor(key, offered[key])
		// The record's values already hold what the dependency imports.
		metadata.Dependencies = append(metadata.Dependencies, &helmchart.Dependency{
			Name: key, Version: standIns[key].Metadata.Version, Condition: d.Condition, Tags: d.Tags,
		})
	}
	for key, sub := range offered {
		if !declared[key] && standIns[key] == nil { // A record does not show a subchart that Chart.yaml leaves out.
			standIns[key] = standInFor(key, sub)
		}
	}
	missing = slices.Concat(slices.Collect(maps.Keys(standIns)), r.disabled(declared))

	whole := *r.chart
	whole.Metadata = &metadata
	for _, key := range slices.Sorted(maps.Keys(standIns)) {
		whole.AddDependency(standIns[key])
	}
	rebuilt := &Chart{name: metadata.Name, metadata: &metadata}
	if rebuilt.files, err = filesOf(&whole, "."); err != nil {
		return nil, nil, err
	}
	if _, err := rebuilt.load(); err != nil {
		return nil, nil, err
	}
	return rebuilt, slices.Compact(slices.Sorted(slices.Values(missing))), nil
}

// disabled returns the keys that may be those of subcharts which were switched off, and which the record's metadata therefore
// lacks. Such a subchart has left a key in the defaults, and is named by the lock or by the next version.
func (r *Recorded) disabled(declaredByNext map[string]bool) []string {
	keys := slices.Collect(maps.Keys(declaredByNext))
	if r.chart.Lock != nil {
		for _, d := range r.chart.Lock.Dependencies {
			keys = append(keys, d.Name)
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return r.chart.Values[key] == nil && r.given[key] == nil })
}

// subchartsOf returns a chart's subcharts by their keys in the values, and the keys that Chart.yaml declares.
func subchartsOf(c *Chart) (byKey map[string]*helmchart.Chart, declared map[string]bool, err error) {
	if c == nil {
		return nil, nil, nil
	}
	loaded, err := c.load()
	if err != nil {
		return nil, nil, err
	}
	byKey, declared = map[string]*helmchart.Chart{}, map[string]bool{}
	for _, sub := range loaded.Dependencies() {
		byKey[sub.Name()] = sub
		for _, d := range loaded.Metadata.Dependencies {
			if d.Name != sub.Name() {
				continue
			}
			key := cmp.Or(d.Alias, d.Name)
			byKey[key] = sub
			declared[key], declared[d.Name] = true, true
		}
	}
	return byKey, declared, nil
}

// standInFor returns a chart that has only the defaults and the partials of sub, and of its subcharts. sub may be nil.
func standInFor(name string, sub *helmchart.Chart) *helmchart.Chart {
	if sub == nil {
		return &helmchart.Chart{Metadata: &helmchart.Metadata{APIVersion: helmchart.APIVersionV2, Name: name, Version: "0.0.0"}}
	}
	metadata := *sub.Metadata
	metadata.Name = name
	standIn := &helmchart.Chart{Metadata: &metadata, Values: sub.Values}
	for _, template := range sub.Templates {
		if strings.HasPrefix(path.Base(template.Name), "_") {
			standIn.Templates = append(standIn.Templates, template)
		}
	}
	for _, inner := range sub.Dependencies() {
		standIn.AddDependency(standInFor(inner.Name(), inner))
	}
	return standIn
}

// filesOf returns the files from which Helm would load a chart again, below dir.
func filesOf(c *helmchart.Chart, dir string) (files []archive.BufferedFile, err error) {
	metadata, err := yaml.Marshal(c.Metadata)
	if err != nil {
		return nil, err
	}
	defaults, err := yaml.Marshal(c.Values)
	if err != nil {
		return nil, err
	}
	own := []*common.File{{Name: Manifest, Data: metadata}, {Name: "values.yaml", Data: defaults}}
	if c.Schema != nil {
		own = append(own, &common.File{Name: "values.schema.json", Data: c.Schema})
	}
	for _, file := range slices.Concat(own, c.Templates, c.Files) {
		if file.Name == "requirements.yaml" { // It would replace the dependencies of the metadata.
			continue
		}
		data := file.Data
		if isParsedByHelm(file.Name) {
			if data, err = decodeAndCheck(file.Name, data); err != nil {
				return nil, err
			}
		}
		files = append(files, archive.BufferedFile{Name: path.Join(dir, file.Name), Data: data})
	}
	for _, sub := range c.Dependencies() {
		inner, err := filesOf(sub, path.Join(dir, "charts", sub.Name()))
		if err != nil {
			return nil, err
		}
		files = append(files, inner...)
	}
	return files, nil
}
