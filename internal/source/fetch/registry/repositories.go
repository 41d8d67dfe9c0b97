package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/sys/atomicfile"
)

// Repository is a place that serves an index.yaml.
type Repository struct {
	Name     string `json:"name"`
	URL      string `json:"url"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
	TLS
	// FromHelm says that it comes from Helm's settings, which hull only reads.
	FromHelm bool `json:"-"`
}

// repositoryFile is hull's repositories.yaml, and Helm's.
type repositoryFile struct {
	APIVersion   string       `json:"apiVersion"`
	Repositories []Repository `json:"repositories"`
}

// inside joins a path, but returns "" if dir is "". filepath.Join would return a path in the working directory.
func inside(dir string, names ...string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, filepath.Join(names...))
}

func (c *Client) ownRepositories() string { return inside(c.ConfigDir, "repositories.yaml") }

func readRepositories(path string) ([]Repository, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// hull's own parser goes first, since its errors have a line number and quote no password.
	if _, err := document.ParseYAML(path, data, document.Options{}); err != nil {
		return nil, err
	}
	var file repositoryFile
	if yaml.Unmarshal(data, &file) != nil {
		return nil, fmt.Errorf("%s does not hold a list of repositories", path)
	}
	return file.Repositories, nil
}

// Repositories returns hull's own, and then those of Helm's that have other names.
func (c *Client) Repositories() ([]Repository, error) {
	own, err := readRepositories(c.ownRepositories())
	helms, helmErr := readRepositories(c.Helm.RepositoryConfig)
	for _, r := range helms {
		r.FromHelm = true
		if !slices.ContainsFunc(own, named(r.Name)) {
			own = append(own, r)
		}
	}
	return own, cmp.Or(err, helmErr)
}

func named(name string) func(Repository) bool {
	return func(r Repository) bool { return r.Name == name }
}

// ErrNoRepository means that no repository has the name.
var ErrNoRepository = errors.New("no such repository")

// Repository finds a repository by its name or address. For an address that is not set up, it returns one with no stored settings.
func (c *Client) Repository(nameOrURL string) (Repository, error) {
	r, found, err := c.knownRepository(nameOrURL)
	switch {
	case err != nil:
		return Repository{}, err
	case found:
		return c.withFlags(r), nil
	case !IsRemote(nameOrURL):
		return Repository{}, fmt.Errorf("%w: %s", ErrNoRepository, nameOrURL)
	}
	r, err = withUser(Repository{URL: nameOrURL})
	return c.withFlags(r), err
}

// knownRepository looks among the given repositories, and then among the stored ones.
// A given one takes the login and the certificates that it lacks from a stored one with its address.
func (c *Client) knownRepository(nameOrURL string) (r Repository, found bool, err error) {
	stored, err := c.Repositories()
	if err != nil {
		return r, false, err
	}
	given, isGiven := c.givenRepository(nameOrURL)
	if isGiven {
		nameOrURL = given.URL
	}
	if i := slices.IndexFunc(stored, func(r Repository) bool { return r.matches(nameOrURL) }); i >= 0 {
		r, found = stored[i], true
	}
	if !isGiven {
		return r, found, nil
	}
	if parsed, err := withUser(given.Repository); err == nil { // That of an OCI registry has no user.
		given.Repository = parsed
	}
	if !given.hasLogin() {
		given.Username, given.Password = r.Username, r.Password
	}
	given.TLS = given.over(r.TLS)
	return given.Repository, true, given.Err
}

// matches reports whether a text is the repository's name, its address, or the address of an archive in it.
func (r Repository) matches(nameOrURL string) bool {
	address := strings.TrimSuffix(r.URL, "/")
	switch nameOrURL {
	case r.Name, address, address + "/":
		return true
	}
	return strings.HasPrefix(nameOrURL, address+"/") && archive.HasExtension(withoutQuery(nameOrURL))
}

// withFlags overrides a repository's settings with those from the command line.
func (c *Client) withFlags(r Repository) Repository {
	r.TLS = c.TLS.over(r.TLS)
	if c.Login.isFor(r.URL) {
		r.Username, r.Password = c.Login.Username, c.Login.Password
	}
	return r
}

// withUser moves credentials from the address into Username and Password, since addresses get printed.
func withUser(r Repository) (Repository, error) {
	address, err := url.Parse(r.URL)
	if err != nil || !slices.Contains([]string{"http", "https"}, address.Scheme) {
		return r, fmt.Errorf("%s is not an http or https address", Redacted(r.URL))
	}
	if address.User != nil {
		r.Username = address.User.Username()
		r.Password, _ = address.User.Password()
		address.User = nil
	}
	r.URL = address.String()
	return r, nil
}

// AddRepository sets a repository up, once its index has been read.
func (c *Client) AddRepository(ctx context.Context, r Repository, replace bool) error {
	r, err := withUser(r)
	if err != nil {
		return err
	}
	readsAsPath := strings.ContainsAny(r.Name, `/\:`) || strings.HasPrefix(r.Name, ".")
	if r.Name == "" || readsAsPath {
		return fmt.Errorf("%q cannot name a repository", r.Name)
	}
	if c.ConfigDir == "" {
		return errors.New("there is no home directory to keep the repository in; set HOME")
	}
	own, err := readRepositories(c.ownRepositories())
	if err != nil {
		return err
	}
	i := slices.IndexFunc(own, named(r.Name))
	conflicts := i >= 0 && own[i] != r
	if conflicts && !replace {
		return fmt.Errorf("there is a repository %s with other settings; --force-update replaces it", r.Name)
	}
	if _, err := c.Update(ctx, r); err != nil {
		return err
	}
	return c.writeRepositories(append(slices.DeleteFunc(own, named(r.Name)), r))
}

// RemoveRepository forgets one of hull's own.
func (c *Client) RemoveRepository(name string) error {
	r, err := c.Repository(name)
	if err != nil {
		return err
	}
	if r.FromHelm {
		return fmt.Errorf("repository %s is in Helm's settings; remove it with helm repo remove", name)
	}
	own, err := readRepositories(c.ownRepositories())
	if err != nil {
		return err
	}
	_ = os.Remove(c.indexPath(r)) // It may never have been cached.
	return c.writeRepositories(slices.DeleteFunc(own, named(r.Name)))
}

func (c *Client) writeRepositories(all []Repository) error {
	data, err := yaml.Marshal(repositoryFile{APIVersion: "v1", Repositories: all})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.ConfigDir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(c.ownRepositories(), data, 0o600)
}
