package helmfile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"hull.dev/hull/internal/source/fetch/registry"
)

// lock is helmfile's lock file. See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/state/chart_dependency.go#L60.
type lock struct {
	// Version is that of helmfile, which refuses one that is not SemVer.
	Version      string        `yaml:"version"`
	Dependencies []lockedChart `yaml:"dependencies"`
	Digest       string        `yaml:"digest"`
	Generated    string        `yaml:"generated"`
}

// lockedChart is an entry of a lock.
type lockedChart struct {
	Name       string `yaml:"name"`
	Repository string `yaml:"repository"`
	Version    string `yaml:"version"`
}

// locksIgnored is set once, before the first Load.
var locksIgnored bool

// IgnoreLocks makes Load leave each version as its file has it. It is for the run that renews the locks.
func IgnoreLocks() { locksIgnored = true }

// applyLock gives each chart from one of the file's repositories the version in the file's lock, if there is a lock.
func (f *File) applyLock() error {
	if locksIgnored {
		return nil
	}
	const advice = "renew it with hull stack deps, or delete it"
	path := f.lockPath()
	text, found, err := f.machine.readLock(path)
	pins := f.pins()
	if !found || len(pins) == 0 {
		return err
	}
	var locked lock
	if err := yaml.Unmarshal([]byte(text), &locked); err != nil {
		return fmt.Errorf("%w; %s", yamlError(path, err), advice)
	}
	for _, pin := range pins {
		if err := pin.checkConstraint(); err != nil {
			return err
		}
		i := locked.indexFor(pin)
		if i < 0 {
			return pin.WrapError(fmt.Errorf("%s has no version of %s that fits; %s", path, pin.chart, advice))
		}
		pin.Version = locked.Dependencies[i].Version
	}
	return nil
}

func (m *Machine) readLock(path string) (text string, found bool, err error) {
	info, err := m.stat(path)
	if err != nil || info == nil {
		return "", false, err
	}
	text, err = m.read(path)
	return text, err == nil, err
}

// lockPath is lockFilePath or, for NAME.yaml.gotmpl and the like, NAME.lock.
func (f *File) lockPath() string {
	name := filepath.Base(f.Path)
	for _, ending := range []string{templateEnding, ".yaml", ".yml"} {
		name = strings.TrimSuffix(name, ending)
	}
	return within(f.Dir(), cmp.Or(f.state.LockFile, name+".lock"))
}

// Pin is a release whose version belongs in its file's lock.
type Pin struct {
	*Release
	// Previous is the version that the old lock gives it, if any, and Locked the one that the new lock does.
	Previous, Locked string
	// Newest is the highest version that its repository has and its constraint allows. It is empty unless the pin is renewed.
	Newest string

	chart, url string
	chosen     bool
}

// pins returns the releases whose chart comes from one of the file's own repositories.
func (f *File) pins() (pins []*Pin) {
	for _, r := range f.Releases {
		repository, chart := r.repository()
		// helmfile locks no chart of more than three parts. See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/state/util.go#L18.
		if repository == nil || strings.Count(r.Chart, "/") > 2 {
			continue
		}
		if strings.ContainsAny(chart, ":@") || registry.IsGit(repository.URL) { // Its address says which version it is.
			continue
		}
		url := repository.URL
		if repository.OCI && !registry.IsOCI(url) {
			url = "oci://" + url
		}
		pins = append(pins, &Pin{Release: r, chart: chart, url: registry.Redacted(url)}) // A lock is committed, so it gets no login.
	}
	return pins
}

// Constraint is the release's version, or * for none. Like helmfile, a lock takes no notice of devel.
func (p *Pin) Constraint() string { return cmp.Or(p.Version, "*") }

func (p *Pin) checkConstraint() error {
	if _, err := semver.NewConstraint(p.Constraint()); err != nil {
		return p.WrapError(fmt.Errorf("its version %s cannot be locked, since it is neither SemVer nor a range", p.Version))
	}
	return nil
}

// indexFor returns the entry that gives a release its version, or -1. Releases may use several versions
// of one chart. As in helmfile, the first that meets the constraint counts, whatever its repository.
func (l lock) indexFor(pin *Pin) int { return slices.IndexFunc(l.Dependencies, pin.fits) }

func (p *Pin) fits(entry lockedChart) bool {
	return entry.Name == p.chart && registry.Meets(entry.Version, p.Constraint())
}

// versionFor returns the version that a release gets, or "".
func (l lock) versionFor(pin *Pin) string {
	i := l.indexFor(pin)
	if i < 0 {
		return ""
	}
	return l.Dependencies[i].Version
}
