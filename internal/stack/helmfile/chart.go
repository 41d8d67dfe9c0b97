package helmfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/source/fetch/registry"
)

// Address is where a release's chart is. It is one of three things: a Path on this machine, a Name in a Repository
// of the stack, or a Name alone, which is a URL or a chart of a repository that was added on this machine.
type Address struct {
	Path       string
	Repository Repository
	Name       string
}

// folderMark matches a git address up to the @ with which helmfile names a folder, where hull has //. An @ before the path is a login's.
var folderMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([^?]*?\.git|git::[^?]*?[^/:]/[^/@?]+)@`) })

// Address finds the release's chart. It first refuses a release that asks for what hull cannot do, or may not.
func (r *Release) Address() (Address, error) {
	if err := cmp.Or(r.checkSupported(), r.checkAllowed()); err != nil {
		return Address{}, err
	}
	m := r.File.machine
	if repository, name := r.repository(); repository != nil {
		return r.File.addressIn(*repository, name)
	}
	if registry.IsRemote(r.Chart) {
		address := folderMark().ReplaceAllString(r.Chart, "$1//")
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
	for _, f := range r.File.stack.Files {
		if repository, name := f.repositoryOf(r.Chart); repository != nil {
			return f.addressIn(*repository, name)
		}
	}
	return Address{Name: r.Chart}, nil
}

// addressIn returns the address of a chart in one of the file's repositories.
func (f *File) addressIn(repository Repository, name string) (Address, error) {
	completed, err := f.machine.completeRepository(repository, f.Dir())
	if err != nil {
		return Address{}, err
	}
	return Address{Repository: completed, Name: name}, nil
}

// SkipsDependencies reports whether the release takes its chart's charts/ folder as it is. helmfile builds a file's
// charts before it renders any, so skipDeps has no effect where another release of the file has that chart built.
func (r *Release) SkipsDependencies() bool {
	return On(r.SkipDeps) && !slices.ContainsFunc(r.File.Releases, func(other *Release) bool {
		if On(other.SkipDeps) || r.File.Resolve(other.Chart) != r.File.Resolve(r.Chart) {
			return false
		}
		takesPart := other.Enabled && other.Selected
		return takesPart && other.Wanted()
	})
}

// checkNotLocalGit keeps an untrusted checkout from reading another one through git, which the Checkout does not confine.
func (m *Machine) checkNotLocalGit(address string) error {
	if registry.IsLocalGit(address) {
		return m.refuse("read a repository on this machine")
	}
	return nil
}

func looksLikePath(chart string) bool { return strings.HasPrefix(chart, ".") || filepath.IsAbs(chart) }

// repository splits a chart REPO/NAME, if the release's own file has that repository. A file's lock is only for those.
func (r *Release) repository() (*Repository, string) { return r.File.repositoryOf(r.Chart) }

// repositoryOf splits a chart REPO/NAME, if the file has that repository. Of two with one name, the later counts.
func (f *File) repositoryOf(chart string) (*Repository, string) {
	prefix, name, _ := strings.Cut(chart, "/")
	for _, repository := range slices.Backward(f.state.Repositories) {
		if repository.Name == prefix && name != "" {
			return &repository, name
		}
	}
	return nil, ""
}

// Repositories returns those of all the files, with their logins. Of those with one name, the one that counts is first:
// helmfile adds each name once in a run, from the first file that has it.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/app/context.go#L20.
func (s *Stack) Repositories() []registry.Given {
	var all []registry.Given
	for _, f := range s.Files {
		for _, written := range slices.Backward(f.state.Repositories) {
			r, err := f.machine.completeRepository(written, f.Dir())
			tls := registry.TLS{CAFile: r.CAFile, CertFile: r.CertFile, KeyFile: r.KeyFile, Insecure: r.SkipTLSVerify}
			all = append(all, registry.Given{
				Repository: registry.Repository{Name: r.Name, URL: r.URL, Username: r.Username, Password: r.Password, TLS: tls},
				PlainHTTP:  r.PlainHTTP,
				Err:        err,
			})
		}
	}
	return all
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
