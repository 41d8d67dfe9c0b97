package helmfile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"go.yaml.in/yaml/v3"

	"hull.dev/hull/internal/sys/atomicfile"
)

// lockFormat is the version of helmfile whose lock hull writes.
const lockFormat = "v1.5.2"

// Renewal is one lock file on its way to new versions. Its caller fills in Newest for each pin of ToRenew, and then calls Write.
type Renewal struct {
	Path string
	// Pins are those of all the helmfiles that have this lock, in their order.
	Pins []*Pin

	machine *Machine
	old     lock
	// partial is set under a selector, where the lock may serve releases that this run knows nothing of.
	partial bool
	changed bool
}

// Renewals reads the locks that serve any of the chosen releases. One that cannot be parsed, as after a merge conflict, counts as empty.
func (s *Stack) Renewals(chosen []*Release) ([]*Renewal, error) {
	var all []*Renewal
	for _, f := range s.Files {
		path := f.lockPath()
		if f.machine.IsFetched(path) {
			if len(f.pins()) > 0 {
				f.machine.Warn(fmt.Sprintf("skipped %s, which only its own repository can renew", f.machine.Named(path)))
			}
			continue
		}
		i := slices.IndexFunc(all, func(other *Renewal) bool { return other.Path == path })
		if i < 0 {
			i = len(all)
			all = append(all, &Renewal{Path: path, machine: f.machine})
		}
		all[i].partial = all[i].partial || f.Selective
		for _, pin := range f.pins() {
			pin.chosen = slices.Contains(chosen, pin.Release)
			all[i].Pins = append(all[i].Pins, pin)
		}
	}
	all = slices.DeleteFunc(all, func(r *Renewal) bool {
		return !slices.ContainsFunc(r.Pins, func(pin *Pin) bool { return pin.chosen })
	})
	for _, r := range all {
		if err := r.read(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// IsFetched reports whether a path leads into a repository that this run has fetched, where nothing written would last.
func (m *Machine) IsFetched(path string) bool { return m.Named(path) != path }

func (r *Renewal) read() error {
	text, _, err := r.machine.readLock(r.Path)
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal([]byte(text), &r.old); err != nil {
		if r.partial {
			return fmt.Errorf("%w; to write it anew, leave the selector out", yamlError(r.Path, err))
		}
		r.machine.Warn(fmt.Sprintf("%v; it is written anew", yamlError(r.Path, err)))
		r.old = lock{}
	}
	for _, pin := range r.Pins {
		if err := pin.checkConstraint(); err != nil {
			return err
		}
		pin.Previous = r.old.versionFor(pin)
	}
	return nil
}

// ToRenew returns the chosen pins, and any other that has no version yet: a lock with a gap would stop every later run.
func (r *Renewal) ToRenew() []*Pin {
	return slices.DeleteFunc(slices.Clone(r.Pins), func(pin *Pin) bool { return !pin.chosen && pin.Previous != "" })
}

// Changed reports whether Write has replaced the file.
func (r *Renewal) Changed() bool { return r.changed }

// Write replaces the file whole, unless it already says the same.
func (r *Renewal) Write(now time.Time) error {
	next := lock{Version: lockFormat, Dependencies: r.entries(), Generated: now.UTC().Format(time.RFC3339Nano)}
	for _, pin := range r.Pins {
		pin.Locked = next.versionFor(pin)
		if pin.Newest != "" && pin.Locked != pin.Newest {
			r.machine.Warn(fmt.Sprintf("release %s gets %s %s and not %s, since an earlier entry of %s meets its version %s too",
				pin.Name, pin.chart, pin.Locked, pin.Newest, r.Path, pin.Constraint()))
		}
	}
	if r.saysTheSame(next) {
		return nil
	}
	next.Digest = r.digest()
	text, err := toYAML(next)
	if err != nil {
		return err
	}
	path := r.Path
	if target, err := filepath.EvalSymlinks(path); err == nil { // A link to a shared lock stays a link.
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	r.changed = true
	return atomicfile.Write(path, []byte(text), 0o644)
}

// entries returns those of the new lock, by name. Within a name, what is kept comes first, so that a release
// that was not chosen keeps its version. The rest follows in the order of the releases, as in helmfile.
func (r *Renewal) entries() []lockedChart {
	entries := r.kept()
	for _, pin := range r.ToRenew() {
		entry := lockedChart{Name: pin.chart, Repository: pin.url, Version: pin.Newest}
		if !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b lockedChart) int { return cmp.Compare(a.Name, b.Name) })
	return entries
}

// kept returns the old entries that stay. Under a selector, those are all but the ones that would hold
// a chosen release back, and that no other release uses.
func (r *Renewal) kept() (entries []lockedChart) {
	if !r.partial {
		return nil
	}
	for i, entry := range r.old.Dependencies {
		var usedByOther, fitsChosen bool
		for _, pin := range r.Pins {
			if pin.chosen {
				fitsChosen = fitsChosen || pin.fits(entry)
			} else if r.old.indexFor(pin) == i {
				usedByOther = true
			}
		}
		if usedByOther || !fitsChosen {
			entries = append(entries, entry)
		}
	}
	return entries
}

// saysTheSame reports whether a lock has the entries of the old one, in any order that gives each release the same version.
func (r *Renewal) saysTheSame(next lock) bool {
	if slices.ContainsFunc(r.Pins, func(pin *Pin) bool { return pin.Locked != pin.Previous }) {
		return false
	}
	isNew := func(entry lockedChart) bool { return !slices.Contains(r.old.Dependencies, entry) }
	return len(next.Dependencies) == len(r.old.Dependencies) && !slices.ContainsFunc(next.Dependencies, isNew)
}

// digest is the one that Helm gives the chart that helmfile makes up of the pins. Nothing checks
// it, but where it is the same, helmfile deps leaves the file as it is.
// See HashReq in https://github.com/helm/helm/blob/v4.3.2/internal/resolver/resolver.go.
func (r *Renewal) digest() string {
	type dependency struct {
		Name       string `json:"name"`
		Version    string `json:"version"`
		Repository string `json:"repository"`
		Alias      string `json:"alias,omitempty"`
	}
	var wanted, locked []dependency
	for _, pin := range r.Pins {
		wanted = append(wanted, dependency{pin.chart, pin.Constraint(), pin.url, pin.Namespace + "-" + pin.Name})
		locked = append(locked, dependency{pin.chart, cmp.Or(pin.Newest, pin.Locked), pin.url, ""})
	}
	both, _ := jsonv1.Marshal([2][]dependency{wanted, locked}) // It has only strings.
	return fmt.Sprintf("sha256:%x", sha256.Sum256(both))
}
