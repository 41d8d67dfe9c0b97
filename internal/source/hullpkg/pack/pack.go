// Package pack reads a package: its hull.yaml, its layers, profiles and environments.
//
// Load reads only what identifies a package. Which layers belong to it depends
// on the user's values, so Compose takes those and merges everything into one
// Content: one map of values and one set of files. Where two disagree, the later layer wins.
//
// Every read goes through the package's fs.FS, so whoever supplies that decides
// how far a package can reach.
package pack

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/Masterminds/semver/v3"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch"
)

// ErrNotPackage says that a directory has no hull.yaml.
var ErrNotPackage = errors.New("not a hull package")

// Package is a directory with a hull.yaml.
type Package struct {
	Metadata
	Location fetch.Location
	// VersionAt is where the version is written.
	VersionAt document.Position

	// manifest is hull.yaml.
	manifest         *document.Node
	layers, requires []source
	environments     map[string]declaredEnvironment
	defaults         *document.Node
}

// Load reads a package's hull.yaml and values.yaml.
func Load(at fetch.Location) (*Package, error) {
	at, err := at.Unpacked()
	if err != nil {
		return nil, err
	}
	if at, err = at.Canonical(); err != nil { // A cycle of layers could otherwise hide behind a link.
		return nil, err
	}

	data, err := at.Read("hull.yaml")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is %w: there is no %s", at.Spell("."), ErrNotPackage, at.Spell("hull.yaml"))
	}
	if err != nil {
		return nil, err
	}
	p := &Package{Location: at}
	if err := p.parseManifest(data); err != nil {
		return nil, err
	}
	p.defaults, err = readDefaults(at, readPlain)
	if errors.Is(err, fs.ErrNotExist) {
		p.defaults = document.NewMap()
	} else if err != nil {
		return nil, err
	}
	if err := p.readLock(); err != nil {
		return nil, err
	}
	return p, nil
}

// Schema returns values.schema.json, or nil if there is none that can be read.
func (p *Package) Schema() *document.Node {
	data, _ := p.Location.Read("values.schema.json")
	documents, _ := document.ParseJSON("", data, document.Options{})
	return document.NewList(documents...).At(0)
}

// ReleaseName returns the package's name as a DNS label: @shop/web.v2 gives shop-web-v2.
func (p *Package) ReleaseName() string {
	const longestLabel = 63
	name := strings.ReplaceAll(p.FlatName(), ".", "-")
	return strings.TrimRight(name[:min(len(name), longestLabel)], "-")
}

// CheckInstallable refuses a library.
func (p *Package) CheckInstallable() error {
	if p.Type == Library {
		return fmt.Errorf("%s is a library and cannot be installed alone; list it under layers in another package", p.Name)
	}
	return nil
}

// CheckKubeVersion refuses a cluster outside the package's kubeVersion. A
// vendor's suffix, as in v1.31.4-eks-2d5f260, does not count.
func (p *Package) CheckKubeVersion(serverVersion string) error {
	if p.KubeVersion == "" {
		return nil
	}
	constraint, err := semver.NewConstraint(p.KubeVersion)
	if err != nil {
		return fmt.Errorf("kubeVersion of %s: %w", p.Name, err)
	}
	plain := serverVersion
	if suffix := strings.IndexAny(plain, "-+"); suffix >= 0 {
		plain = plain[:suffix]
	}
	version, err := semver.NewVersion(plain)
	if err != nil {
		return fmt.Errorf("read the cluster's version %q: %w", serverVersion, err)
	}
	if !constraint.Check(version) {
		return fmt.Errorf("%s needs Kubernetes %s (its kubeVersion), and the cluster runs %s", p.Name, p.KubeVersion, serverVersion)
	}
	return nil
}
