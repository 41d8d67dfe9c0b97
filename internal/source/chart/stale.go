package chart

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"

	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
)

// Stale describes each subchart that is not what building the dependencies would put into charts/. It makes no request.
// The chart was loaded from at.
func (c *Chart) Stale(at fetch.Location) []string {
	loaded, err := c.load()
	if err != nil { // Load has parsed the same files.
		return nil
	}
	found := staleIn(loaded, at)
	slices.Sort(found) // Helm loads subcharts in the order of a map.
	return slices.Compact(found)
}

// staleIn checks the subcharts of parent, whose own files are those at a location.
func staleIn(parent *helmchart.Chart, at fetch.Location) (found []string) {
	listed := dependenciesOf(parent)
	for _, sub := range parent.Dependencies() {
		reason, from := whyStale(sub, listed, at)
		if reason != "" {
			found = append(found, fmt.Sprintf("the subchart %s %s in %s %s", sub.Name(), sub.Metadata.Version, at.Spell("charts"), reason))
		} else if from.FS != nil {
			found = append(found, staleIn(sub, from)...)
		}
	}
	return found
}

// whyStale returns "" for a subchart that one of the dependencies accounts for, or that none names.
// It then also returns the folder that has the subchart's files, if there is one.
func whyStale(sub *helmchart.Chart, listed []subchart, at fetch.Location) (reason string, from fetch.Location) {
	for _, d := range listed {
		folder, isLocal := d.folder()
		switch {
		case d.Name != sub.Name():
		case isLocal:
			now, there, err := openFolder(at, folder)
			if err != nil { // There is nothing to compare it with.
				return "", fetch.Location{}
			}
			if now.hasContentOf(sub) {
				return "", there
			}
			reason = "differs from " + there.Name
		case d.Repository == "":
			return "", unpackedAt(at, sub)
		case d.wanted() == "" || registry.Meets(sub.Metadata.Version, d.wanted()):
			return "", fetch.Location{}
		default:
			reason = fmt.Sprintf("should have version %s", d.wanted())
		}
	}
	if reason == "" {
		return "", unpackedAt(at, sub)
	}
	return reason, fetch.Location{}
}

// unpackedAt returns the folder of charts/ that has a subchart's name, or the zero Location.
func unpackedAt(parent fetch.Location, sub *helmchart.Chart) fetch.Location {
	at, err := parent.Join("charts/" + sub.Name())
	if err != nil || !at.IsDir(".") {
		return fetch.Location{}
	}
	return at
}

// hasContentOf compares two charts without their subcharts and locks. Chart.yaml is compared
// as it is parsed, since Helm writes it anew when it packs a chart.
func (c *Chart) hasContentOf(other *helmchart.Chart) bool {
	isCompared := func(name string) bool {
		isRewritten := slices.Contains([]string{Manifest, "Chart.lock", "requirements.yaml", "requirements.lock"}, name)
		isApart := entryOf(name) != "" || isOwnArchive(c.metadata.Name, name)
		return !isRewritten && !isApart
	}
	ours, theirs := map[string][]byte{}, map[string][]byte{}
	for _, file := range c.files {
		if isCompared(file.Name) {
			ours[file.Name] = file.Data
		}
	}
	for _, file := range other.Raw {
		if isCompared(file.Name) {
			theirs[file.Name] = file.Data
		}
	}
	// Neither can fail, since both were parsed from YAML.
	ours[Manifest], _ = yaml.Marshal(c.metadata)
	theirs[Manifest], _ = yaml.Marshal(other.Metadata)
	return maps.EqualFunc(ours, theirs, bytes.Equal)
}
