package helmfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hull.dev/hull/internal/source/fetch/registry"
)

// Address is where a release's chart is. It is one of three things: a Path on this machine, a Name in a Repository
// of the file, or a Name alone, which is a URL or a chart of a repository that was added on this machine.
type Address struct {
	Path       string
	Repository Repository
	Name       string
}

// Address finds the release's chart. It first refuses a release that asks for what hull cannot do, or may not.
func (r *Release) Address() (Address, error) {
	if err := cmp.Or(r.checkSupported(), r.checkAllowed()); err != nil {
		return Address{}, err
	}
	m := r.File.machine
	if repository, name := r.repository(); repository != nil {
		completed, err := m.completeRepository(*repository, r.File.Dir())
		if err != nil {
			return Address{}, err
		}
		return Address{Repository: completed, Name: name}, nil
	}
	if registry.IsRemote(r.Chart) {
		address := strings.Replace(r.Chart, ".git@", ".git//", 1) // helmfile names a folder of a repository with @.
		return Address{Name: address}, m.checkNotLocalGit(address)
	}

	path := within(r.File.Dir(), r.Chart)
	info, err := m.stat(path)
	if err != nil {
		return Address{}, err
	}
	if info != nil || looksLikePath(r.Chart) {
		return Address{Path: path}, nil
	}
	return Address{Name: r.Chart}, nil
}

// checkNotLocalGit keeps an untrusted checkout from reading another one through git, which the Checkout does not confine.
func (m *Machine) checkNotLocalGit(address string) error {
	if registry.IsLocalGit(address) {
		return m.refuse("read a repository on this machine")
	}
	return nil
}

func looksLikePath(chart string) bool { return strings.HasPrefix(chart, ".") || filepath.IsAbs(chart) }

// repository splits a chart REPO/NAME, if the file has that repository. Of two with one name, the later counts.
func (r *Release) repository() (*Repository, string) {
	prefix, name, _ := strings.Cut(r.Chart, "/")
	for _, repository := range slices.Backward(r.File.state.Repositories) {
		if repository.Name == prefix && name != "" {
			return &repository, name
		}
	}
	return nil, ""
}

// completeRepository gives a repository its full URL, the paths of its certificates, and its login.
func (m *Machine) completeRepository(r Repository, dir string) (Repository, error) {
	if r.Managed != "" || r.RegistryConfig != "" {
		return r, fmt.Errorf("the repository %s: hull does not know managed or registryConfig; log in with hull login", r.Name)
	}
	if err := m.checkNotLocalGit(r.URL); err != nil {
		return r, err
	}
	if r.OCI && !strings.HasPrefix(r.URL, "oci://") {
		r.URL = "oci://" + r.URL
	}
	for _, file := range []*string{&r.CAFile, &r.CertFile, &r.KeyFile} {
		if *file == "" {
			continue
		}
		*file = within(dir, *file)
		if _, err := m.stat(*file); err != nil { // This refuses a file outside an untrusted checkout.
			return r, err
		}
	}
	// helmfile takes the login of a repository my-charts from MY_CHARTS_USERNAME and MY_CHARTS_PASSWORD. An untrusted file
	// could have those sent to any URL. See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/state/state.go#L739.
	if m.Checkout == nil {
		prefix := strings.ToUpper(strings.ReplaceAll(r.Name, "-", "_"))
		r.Username = cmp.Or(r.Username, os.Getenv(prefix+"_USERNAME"))
		r.Password = cmp.Or(r.Password, os.Getenv(prefix+"_PASSWORD"))
	}
	return r, nil
}
