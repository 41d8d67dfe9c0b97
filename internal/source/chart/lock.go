package chart

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	jsonv1 "github.com/go-json-experiment/json/v1"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"
)

// lockFile names the file that pins the chart's dependencies.
func (c *Chart) lockFile() string {
	if c.metadata.APIVersion == helmchart.APIVersionV1 {
		return "requirements.lock"
	}
	return "Chart.lock"
}

// subchart is an entry of dependencies in Chart.yaml.
type subchart struct {
	Name, Version, Repository string
	// Locked is the version in Chart.lock, and Present those in charts/.
	Locked  string
	Present []string
}

// subcharts returns them in the order of Chart.yaml.
func (c *Chart) subcharts() ([]subchart, error) {
	loaded, err := c.load()
	if err != nil {
		return nil, err
	}
	locked := lockedIn(loaded)
	all := make([]subchart, len(loaded.Metadata.Dependencies))
	for i, d := range loaded.Metadata.Dependencies {
		all[i] = subchart{Name: d.Name, Version: d.Version, Repository: d.Repository}
		// One chart may be listed under several aliases, so each entry of the lock serves once.
		if j := slices.IndexFunc(locked, func(l *helmchart.Dependency) bool { return l.Name == d.Name }); j >= 0 {
			all[i].Locked = locked[j].Version
			locked = slices.Delete(locked, j, j+1)
		}
		for _, sub := range loaded.Dependencies() {
			if sub.Name() == d.Name {
				all[i].Present = append(all[i].Present, sub.Metadata.Version)
			}
		}
		slices.Sort(all[i].Present)
	}
	return all, nil
}

func lockedIn(loaded *helmchart.Chart) []*helmchart.Dependency {
	if loaded.Lock == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(loaded.Lock.Dependencies), func(d *helmchart.Dependency) bool { return d == nil })
}

// lockedArchives names the files in charts/ that the lock says were fetched.
func (c *Chart) lockedArchives() ([]string, error) {
	loaded, err := c.load()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, d := range lockedIn(loaded) {
		if d.Repository != "" {
			names = append(names, d.Name+"-"+d.Version+".tgz")
		}
	}
	return names, nil
}

// lock returns a Chart.lock that Helm accepts, or nil if the chart needs no new one.
// Each dependency has its Locked version, and its repository's address in place of a name.
func (c *Chart) lock(resolved []subchart, generated time.Time) ([]byte, error) {
	var wanted, locked []*helmchart.Dependency
	for i, d := range resolved {
		asWritten := *c.metadata.Dependencies[i]
		asWritten.Repository = d.Repository
		wanted = append(wanted, &asWritten)
		locked = append(locked, &helmchart.Dependency{Name: d.Name, Version: d.Locked, Repository: d.Repository})
	}
	// Helm refuses a lock whose digest is not of exactly this JSON, and its function for that is internal.
	// See HashReq in https://github.com/helm/helm/blob/v4.3.2/internal/resolver/resolver.go.
	both, err := jsonv1.Marshal([2][]*helmchart.Dependency{wanted, locked})
	if err != nil {
		return nil, err
	}
	loaded, err := c.load()
	if err != nil {
		return nil, err
	}
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(both))
	nothingToLock := loaded.Lock == nil && len(resolved) == 0
	upToDate := loaded.Lock != nil && loaded.Lock.Digest == digest
	if nothingToLock || upToDate {
		return nil, nil
	}
	return yaml.Marshal(helmchart.Lock{Generated: generated.UTC().Truncate(time.Second), Digest: digest, Dependencies: locked})
}
