package chart

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"
)

// LockFile pins a chart's dependencies.
const LockFile = "Chart.lock"

// Dependency is a subchart that Chart.yaml names.
type Dependency struct {
	Name, Version, Repository string
	// Locked is the version in Chart.lock, and Present those in charts/.
	Locked  string
	Present []string
}

// Dependencies returns them in the order of Chart.yaml.
func (c *Chart) Dependencies() ([]Dependency, error) {
	loaded, err := c.load()
	if err != nil {
		return nil, err
	}
	all := make([]Dependency, len(loaded.Metadata.Dependencies))
	for i, d := range loaded.Metadata.Dependencies {
		all[i] = Dependency{Name: d.Name, Version: d.Version, Repository: d.Repository}
		if lock := loaded.Lock; lock != nil && i < len(lock.Dependencies) && lock.Dependencies[i] != nil && lock.Dependencies[i].Name == d.Name {
			all[i].Locked = lock.Dependencies[i].Version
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

// Lock returns a Chart.lock that Helm accepts. Each dependency has its Locked version, and its repository's address in place of a name.
func (c *Chart) Lock(resolved []Dependency, generated time.Time) ([]byte, error) {
	var wanted, locked []*helmchart.Dependency
	for i, d := range resolved {
		asWritten := *c.metadata.Dependencies[i]
		asWritten.Repository = d.Repository
		wanted, locked = append(wanted, &asWritten), append(locked, &helmchart.Dependency{Name: d.Name, Version: d.Locked, Repository: d.Repository})
	}
	both, err := json.Marshal([2][]*helmchart.Dependency{wanted, locked})
	if err != nil {
		return nil, err
	}
	return yaml.Marshal(helmchart.Lock{Generated: generated.UTC().Truncate(time.Second), Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(both)), Dependencies: locked})
}

// Export returns the files of the chart's archive, and Chart.yaml as JSON.
func (c *Chart) Export() (files map[string][]byte, metadata []byte, err error) {
	if _, _, err := c.prepare(Input{}); err != nil {
		return nil, nil, err
	}
	files = map[string][]byte{}
	for _, file := range c.files {
		// The archive of an earlier run must not end up in this one's.
		if strings.Contains(file.Name, "/") || !strings.HasPrefix(file.Name, c.metadata.Name+"-") || !strings.HasSuffix(file.Name, ".tgz") {
			files[file.Name] = file.Data
		}
	}
	metadata, err = json.Marshal(c.metadata)
	return files, metadata, err
}
