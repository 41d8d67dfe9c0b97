package pack

import (
	"cmp"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch/registry"
)

// LockFile pins a package's remote layers and requirements.
const LockFile = "hull.lock"

// Dependency is an entry of layers or requires.
type Dependency struct {
	Name, Source, Version, Ref string
	// Required tells an entry of requires from a layer.
	Required bool
	// Pin is zero unless hull.lock has an entry that still fits.
	Pin Pin
}

// Pin is what a dependency was resolved to.
type Pin struct {
	Version, Commit, Digest string
}

// Remote reports whether the dependency has to be fetched.
func (d Dependency) Remote() bool { return isRemote(d.Source) }

// Request asks for the pinned form of the dependency or, where it has no pin, for the best that fits.
func (d Dependency) Request() registry.Request {
	return registry.Request{
		Source: d.Source, Name: d.Name, PreferLatest: true,
		Version: cmp.Or(d.Pin.Version, d.Version), Ref: cmp.Or(d.Pin.Commit, d.Ref), Digest: d.Pin.Digest,
	}
}

func (d Dependency) list() string {
	if d.Required {
		return "requires"
	}
	return "layers"
}

// Dependencies returns the layers and then the requirements, whether they are selected or not.
func (p *Package) Dependencies() []Dependency {
	var all []Dependency
	for _, s := range slices.Concat(p.layers, p.requires) {
		all = append(all, s.Dependency)
	}
	return all
}

func (p *Package) readLock() error {
	data, err := p.Location.Read(LockFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	documents, err := document.ParseYAML(p.Location.Spell(LockFile), data, document.Options{})
	if err != nil || len(documents) == 0 {
		return err
	}
	if lock := documents[0]; lock.GetText("apiVersion") != "hull/v1" {
		return document.Errorf(lock.Position(), "apiVersion must be hull/v1; a newer hull may have written this file")
	}
	for _, sources := range [][]source{p.layers, p.requires} {
		for i := range sources {
			sources[i].Pin = sources[i].pinIn(documents[0])
		}
	}
	return nil
}

// pinIn returns the dependency's pin in a lock, or the zero Pin if hull.yaml has changed so that it no longer fits.
func (d Dependency) pinIn(lock *document.Node) Pin {
	for _, entry := range lock.Get(d.list()).Elements() {
		pin := Pin{entry.GetText("resolvedVersion"), entry.GetText("resolvedCommit"), entry.GetText("digest")}
		if d.matches(entry) && d.admits(pin) {
			return pin
		}
	}
	return Pin{}
}

// matches reports whether an entry of the lock was written for this dependency.
func (d Dependency) matches(entry *document.Node) bool {
	sameSource := entry.GetText("source") == withoutUser(d.Source) && entry.GetText("ref") == d.Ref
	return sameSource && entry.GetText("name") == d.Name
}

// admits reports whether a pin meets the dependency's version constraint.
func (d Dependency) admits(pin Pin) bool {
	if pin.Version == "" {
		digestIsEnough := pin.Digest != "" && d.Version == ""
		return pin.Commit != "" || digestIsEnough
	}
	version, err := semver.StrictNewVersion(strings.TrimPrefix(pin.Version, "v"))
	if err != nil {
		return false
	}
	if d.Version == "" {
		return true
	}
	constraint, err := semver.NewConstraint(d.Version)
	return err == nil && constraint.Check(version)
}

// Lock returns the hull.lock for dependencies with their pins.
func Lock(dependencies []Dependency, generated time.Time) []byte {
	lists := map[string][]*document.Node{}
	for _, d := range dependencies {
		var entry *document.Node
		for key, text := range map[string]string{
			"name": d.Name, "source": withoutUser(d.Source), "ref": d.Ref, "resolvedVersion": d.Pin.Version,
			"resolvedCommit": d.Pin.Commit, "digest": d.Pin.Digest,
		} {
			if text != "" {
				entry = entry.With(key, document.NewString(text))
			}
		}
		lists[d.list()] = append(lists[d.list()], entry)
	}
	return document.NewMap().With("apiVersion", document.NewString("hull/v1")).
		With("generated", document.NewString(generated.UTC().Format(time.RFC3339))).
		With("layers", document.NewList(lists["layers"]...)).With("requires", document.NewList(lists["requires"]...)).YAML()
}

// withoutUser takes a user name and password out of an address, since the lock gets committed.
func withoutUser(address string) string {
	return regexp.MustCompile(`://[^/]*:[^/]*@`).ReplaceAllString(address, "://")
}
