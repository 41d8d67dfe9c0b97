package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/stack/helmfile"
)

// access is how a release's chart is reached. Releases with the same access share a registry client.
type access struct {
	repository          helmfile.Repository
	plainHTTP, insecure bool
	// keyring is set where the file asks for a provenance check.
	keyring string
}

// chartKey tells one chart from another. Releases with the same key share one opened chart.
type chartKey struct {
	access
	helmfile.Address
	version     string
	prereleases bool
	skipDeps    bool
}

// chartOf opens a release's chart, once for all the releases that share it.
func (s *Runner) chartOf(ctx context.Context, r *helmfile.Release) (source.Source, error) {
	address, err := r.Address()
	if err != nil {
		return nil, err
	}
	key := chartKeyOf(r, address, s.Keyring)
	return s.charts.Get(key, func() (source.Source, error) { return s.openChart(ctx, key) })
}

func chartKeyOf(r *helmfile.Release, address helmfile.Address, defaultKeyring string) chartKey {
	key := chartKey{Address: address, skipDeps: r.SkipsDependencies()}
	if verifies := *cmp.Or(r.Verify, &address.Repository.Verify); verifies {
		named := cmp.Or(r.Keyring, address.Repository.Keyring)
		key.keyring = cmp.Or(r.File.Resolve(named), defaultKeyring)
	}
	if address.Path != "" { // helmfile, too, takes a local chart whatever its version.
		return key
	}
	key.repository = address.Repository
	key.plainHTTP = helmfile.On(r.PlainHTTP)
	key.insecure = helmfile.On(r.InsecureSkipTLSVerify)
	key.version = r.Version
	key.prereleases = helmfile.On(r.Devel)
	return key
}

func (s *Runner) openChart(ctx context.Context, key chartKey) (source.Source, error) {
	finder, _ := s.finders.Get(key.access, func() (load.Finder, error) { return s.finderFor(key.access), nil })
	var spec load.Spec
	var err error
	switch {
	case key.Path == "":
		spec, err = remoteSpec(finder, key)
	case s.Machine.Checkout != nil:
		spec, err = untrustedSpec(s.Machine, key)
	default:
		spec = localSpec(finder, key)
	}
	if err != nil {
		return nil, err
	}
	spec.Manifests = true
	spec.Subcharts = load.CurrentSubcharts
	if key.skipDeps {
		spec.Subcharts = load.CheckedSubcharts
	}
	return finder.Open(ctx, spec)
}

// remoteSpec refuses a name that is in no repository. Open would take it for a path, and read that outside an untrusted checkout too.
func remoteSpec(finder load.Finder, key chartKey) (load.Spec, error) {
	spec := load.Spec{Address: key.Name, Repository: key.Repository.URL, Version: key.version, Prereleases: key.prereleases}
	if !finder.Fetches(spec) {
		return spec, fmt.Errorf("cannot find the chart %s: it is not a folder, and its repository is not in the helmfile or hull repo list",
			key.Name)
	}
	return spec, nil
}

// untrustedSpec confines a local chart to the checkout.
func untrustedSpec(machine *helmfile.Machine, key chartKey) (load.Spec, error) {
	if key.keyring != "" {
		return load.Spec{}, errors.New("a chart of a checkout that is not trusted cannot be verified")
	}
	inside, err := machine.Inside(key.Path)
	if err != nil {
		return load.Spec{}, err
	}
	return load.Spec{Address: key.Path, Confined: &load.Confined{FS: machine.Files(), Path: filepath.ToSlash(inside)}}, nil
}

func localSpec(finder load.Finder, key chartKey) load.Spec {
	spec := load.Spec{Address: key.Path, Signed: key.keyring != ""}
	if finder.IsRemote(key.Path) { // A folder that is missing must not be taken for REPO/NAME.
		spec.Address, _ = filepath.Abs(key.Path)
	}
	return spec
}

// finderFor gives each repository a client of its own, so that its settings are first for its charts.
// Each client knows the other repositories of the run too, and sends each login only to its own host.
func (s *Runner) finderFor(a access) load.Finder {
	repository := a.repository
	client := s.Finder.Clone()
	client.Given = s.Repositories()
	client.Login = registry.Login{Username: repository.Username, Password: repository.Password, Host: registry.HostOf(repository.URL)}
	client.Trust.Keyring = cmp.Or(client.Trust.Keyring, a.keyring) // The file cannot replace the command line's keyring.
	client.TLS.CAFile = cmp.Or(repository.CAFile, client.TLS.CAFile)
	client.TLS.CertFile = cmp.Or(repository.CertFile, client.TLS.CertFile)
	client.TLS.KeyFile = cmp.Or(repository.KeyFile, client.TLS.KeyFile)
	if a.plainHTTP || repository.PlainHTTP {
		client.PlainHTTP = true
	}
	if a.insecure || repository.SkipTLSVerify {
		client.TLS.Insecure = true
	}
	finder := s.Finder
	finder.Client = client
	return finder
}
