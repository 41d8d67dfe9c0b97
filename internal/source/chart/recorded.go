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

	"hull.dev/hull/internal/data/document"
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

// Lacking is what a rebuilt chart cannot render.
type Lacking struct {
	Subcharts []string
	// Keys are those of the values that may reach the subcharts. With a library that is any value, and Keys is nil.
	Keys []string
}

// Rebuild returns a chart that renders the record's own templates.
//
// Those templates may call what a subchart defines, as with a library. So each subchart gets a stand-in
// that renders nothing, with the definitions of its namesake in next. next may be nil.
func (r *Recorded) Rebuild(next *Chart) (_ *Chart, lacking Lacking, err error) {
	offered, declared, err := subchartsOf(next)
	if err != nil {
		return nil, lacking, err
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

	whole := *r.chart
	whole.Metadata = &metadata
	for _, key := range slices.Sorted(maps.Keys(standIns)) {
		whole.AddDependency(standIns[key])
	}
	rebuilt := &Chart{name: metadata.Name, metadata: &metadata}
	if rebuilt.files, err = filesOf(&whole, "."); err != nil {
		return nil, lacking, err
	}
	if _, err := rebuilt.load(); err != nil {
		return nil, lacking, err
	}
	return rebuilt, r.lacking(standIns, declared), nil
}

func (r *Recorded) lacking(standIns map[string]*helmchart.Chart, declaredByNext map[string]bool) Lacking {
	names := slices.AppendSeq(r.disabled(declaredByNext), maps.Keys(standIns))
	// The record also lacks the condition of a subchart that was off, so any switch that the user has turned off may be one.
	var switches []string
	for key := range declaredByNext {
		if standIns[key] == nil && len(r.switchesOff()) > 0 {
			names, switches = append(names, key), r.switchesOff()
		}
	}
	lacking := Lacking{Subcharts: slices.Compact(slices.Sorted(slices.Values(names)))}
	for _, standIn := range standIns {
		if standIn.Metadata.Type == "library" {
			return lacking
		}
	}
	lacking.Keys = slices.Concat([]string{"global", "tags"}, lacking.Subcharts, switches)
	for _, d := range r.chart.Metadata.Dependencies {
		lacking.Keys = append(lacking.Keys, strings.FieldsFunc(d.Condition, func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	return lacking
}

func (r *Recorded) switchesOff() (keys []string) {
	for _, given := range r.givenValues() {
		if given.Value.Is(document.Bool) && !given.Value.IsTrue() {
			keys = append(keys, given.Key())
		}
	}
	return keys
}

// HasUndeclaredSubcharts reports whether charts/ holds one that Chart.yaml does not name.
func (c *Chart) HasUndeclaredSubcharts() bool {
	byKey, declared, _ := subchartsOf(c) // It has been loaded before.
	return slices.ContainsFunc(slices.Collect(maps.Keys(byKey)), func(key string) bool { return !declared[key] })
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
