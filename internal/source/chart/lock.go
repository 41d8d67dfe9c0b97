package chart

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"

	"hull.dev/hull/internal/sys/atomicfile"
)

// lockFile names the file that pins the chart's dependencies.
func (c *Chart) lockFile() string {
	if c.metadata.APIVersion == helmchart.APIVersionV1 {
		return "requirements.lock"
	}
	return "Chart.lock"
}

// dependenciesFile names the file that lists them.
func (c *Chart) dependenciesFile() string {
	const old = "requirements.yaml"
	if slices.ContainsFunc(c.files, func(file archive.BufferedFile) bool { return file.Name == old }) {
		return old
	}
	return Manifest
}

// writeLock writes the lock of the chart in dir, if it changes.
func (c *Chart) writeLock(dir string, resolved []subchart) error {
	lock, err := c.lock(resolved, time.Now())
	if err != nil || lock == nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, c.lockFile()), lock, 0o644)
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
