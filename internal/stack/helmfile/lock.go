package helmfile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
)

// lock is the file that helmfile deps writes.
type lock struct {
	Dependencies []struct{ Name, Version string }
}

// applyLock gives each chart from one of the file's repositories the version in the file's lock, if there is a lock.
func (f *File) applyLock() error {
	path := f.lockPath()
	info, err := f.machine.stat(path)
	if err != nil || info == nil {
		return err
	}
	text, err := f.machine.read(path)
	if err != nil {
		return yamlError(path, err)
	}
	var locked lock
	if err := yaml.Unmarshal([]byte(text), &locked); err != nil {
		return yamlError(path, err)
	}
	for _, r := range f.Releases {
		repository, chart := r.repository()
		if repository == nil {
			continue
		}
		constraint, err := semver.NewConstraint(cmp.Or(r.Version, "*"))
		if err != nil {
			return r.WrapError(err)
		}
		version := locked.versionOf(chart, constraint)
		if version == "" {
			return r.WrapError(fmt.Errorf("%s has no version of %s that fits; renew it with helmfile deps, or delete it", path, chart))
		}
		r.Version = version
	}
	return nil
}

// lockPath is lockFilePath or, for NAME.yaml.gotmpl and the like, NAME.lock.
func (f *File) lockPath() string {
	name := filepath.Base(f.Path)
	for _, ending := range []string{templateEnding, ".yaml", ".yml"} {
		name = strings.TrimSuffix(name, ending)
	}
	return within(f.Dir(), cmp.Or(f.state.LockFile, name+".lock"))
}

// versionOf returns a chart's first locked version that meets a constraint, or "". Releases may use several versions of one chart.
func (l lock) versionOf(chart string, constraint *semver.Constraints) string {
	for _, locked := range l.Dependencies {
		if locked.Name != chart {
			continue
		}
		if version, err := semver.NewVersion(locked.Version); err == nil && constraint.Check(version) {
			return locked.Version
		}
	}
	return ""
}
