package helmfile

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"hull.dev/hull/internal/source/fetch/registry"
)

// Address is where a release's chart is: at Path on this machine, in a Repository of the file, or else where Name itself says.
type Address struct {
	Path       string
	Repository Repository
	Name       string
}

// Address finds the release's chart, and refuses what hull cannot do as the file asks.
func (r *Release) Address() (Address, error) {
	if err := r.check(); err != nil {
		return Address{}, err
	}
	m := r.File.machine
	if repository, name := r.repository(); repository != nil {
		return m.withAccess(*repository, name, r.File.Dir())
	}
	if registry.IsRemote(r.Chart) {
		address := strings.Replace(r.Chart, ".git@", ".git//", 1) // That is go-getter's way to name a folder.
		if registry.IsLocalGit(address) {
			return Address{Name: address}, m.refuse("read a repository on this machine")
		}
		return Address{Name: address}, nil
	}
	path := within(r.File.Dir(), r.Chart)
	if info, err := m.stat(path); err != nil || info != nil || strings.HasPrefix(r.Chart, ".") || filepath.IsAbs(r.Chart) {
		return Address{Path: path}, err
	}
	return Address{Name: r.Chart}, nil
}

func (r *Release) repository() (*Repository, string) {
	prefix, name, _ := strings.Cut(r.Chart, "/")
	for _, repository := range slices.Backward(r.File.state.Repositories) {
		if repository.Name == prefix && name != "" {
			return &repository, name
		}
	}
	return nil, ""
}

func (m *Machine) withAccess(r Repository, name, dir string) (Address, error) {
	if r.Managed != "" || r.RegistryConfig != "" {
		return Address{}, fmt.Errorf("the repository %s: hull does not know managed or registryConfig; log in with hull login", r.Name)
	}
	if r.OCI && !strings.HasPrefix(r.URL, "oci://") {
		r.URL = "oci://" + r.URL
	}
	for _, file := range []*string{&r.CAFile, &r.CertFile, &r.KeyFile} {
		if *file == "" {
			continue
		}
		*file = within(dir, *file)
		if _, err := m.stat(*file); err != nil {
			return Address{}, err
		}
	}
	if prefix := strings.ToUpper(strings.ReplaceAll(r.Name, "-", "_")); m.Checkout == nil {
		r.Username, r.Password = cmp.Or(r.Username, os.Getenv(prefix+"_USERNAME")), cmp.Or(r.Password, os.Getenv(prefix+"_PASSWORD"))
	}
	return Address{Repository: r, Name: name}, nil
}

// On reports whether a switch was given as true.
func On(b *bool) bool { return b != nil && *b }

func (r *Release) check() error {
	defaults := r.File.state.Defaults
	used := map[string]bool{
		"dependencies": r.Dependencies != nil, "transformers": r.Transformers != nil, "adopt": r.Adopt != nil, "env": r.Env != nil,
		"forceNamespace": r.ForceNamespace != "", "forceGoGetter": r.ForceGoGetter, "updateStrategy": r.UpdateStrategy != "",
		"recreatePods": On(r.RecreatePods), "reuseValues": On(r.ReuseValues),
		"helmDefaults.args": len(defaults.Args) > 0, "helmDefaults.syncArgs": len(defaults.SyncArgs) > 0,
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if used[name] {
			return fmt.Errorf("hull does not support %s", name)
		}
	}
	switch m := r.File.machine; {
	case r.PostRenderer != "" && m.Checkout != nil:
		return m.refuse("run the post-renderer " + r.PostRenderer)
	case On(r.EnableDNS) && m.Checkout != nil:
		return m.refuse("ask the network with enableDNS")
	case len(r.Hooks)+len(r.File.state.Hooks) > 0:
		return m.refuse("run hooks")
	}
	return nil
}

// applyLock gives each chart of a repository the version that helmfile deps has locked.
func (f *File) applyLock() error {
	name := filepath.Base(f.Path)
	for _, extension := range []string{".gotmpl", ".yaml", ".yml"} {
		name = strings.TrimSuffix(name, extension)
	}
	path := within(f.Dir(), cmp.Or(f.state.LockFile, name+".lock"))
	if info, err := f.machine.stat(path); info == nil {
		return err
	}
	var lock struct {
		Dependencies []struct{ Name, Version string }
	}
	text, err := f.machine.read(path)
	if err := cmp.Or(err, yaml.Unmarshal([]byte(text), &lock)); err != nil {
		return yamlFault(path, err)
	}
	for _, r := range f.Releases {
		repository, chart := r.repository()
		if repository == nil {
			continue
		}
		constraint, err := semver.NewConstraint(cmp.Or(r.Version, "*"))
		if err != nil {
			return r.Fault(err)
		}
		i := slices.IndexFunc(lock.Dependencies, func(locked struct{ Name, Version string }) bool {
			version, err := semver.NewVersion(locked.Version)
			return locked.Name == chart && err == nil && constraint.Check(version)
		})
		if i < 0 {
			return r.Fault(fmt.Errorf("%s has no version of %s that fits; renew it with helmfile deps, or delete it", path, chart))
		}
		r.Version = lock.Dependencies[i].Version
	}
	return nil
}
