package registry

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/data/document"
)

// Index is a repository's index.yaml: each package's versions, with all that is said of them.
type Index map[string][]*document.Node

// ParseIndex reads an index.yaml.
func ParseIndex(file string, data []byte) (Index, error) {
	documents, err := document.ParseYAML(file, data, document.Options{Duplicate: func(error) {}, Bulk: true})
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 || documents[0].Get("entries") == nil {
		return nil, fmt.Errorf("%s is not the index of a repository: it has no entries", file)
	}
	index := Index{}
	for _, f := range documents[0].Get("entries").Entries() {
		index[f.Key] = slices.DeleteFunc(slices.Clone(f.Value.Elements()), func(entry *document.Node) bool { return entry.IsZero() })
	}
	return index, nil
}

// Add adds an entry, and replaces any with the same name and version. An archive that was listed before keeps its date.
func (x Index) Add(entry *document.Node) {
	name := entry.GetText("name")
	x[name] = slices.DeleteFunc(x[name], func(old *document.Node) bool {
		if old.GetText("digest") == entry.GetText("digest") && old.Get("created") != nil {
			entry = entry.With("created", old.Get("created"))
		}
		return old.GetText("version") == entry.GetText("version")
	})
	x[name] = append(x[name], entry)
}

// Versions returns a package's entries, the newest first.
func (x Index) Versions(name string) []*document.Node {
	return slices.SortedStableFunc(slices.Values(x[name]), func(a, b *document.Node) int {
		return compareVersions(b.GetText("version"), a.GetText("version"))
	})
}

// Document returns what index.yaml holds.
func (x Index) Document(generated time.Time) *document.Node {
	var entries []document.Field
	for name := range x {
		entries = append(entries, document.Field{Key: name, Value: document.NewList(x.Versions(name)...)})
	}
	return document.NewMap().With("apiVersion", document.NewString("v1")).
		With("generated", document.NewString(generated.UTC().Format(time.RFC3339))).
		With("entries", document.NewMap(entries...))
}

func (x Index) find(name, constraint string) (*document.Node, error) {
	var versions []string
	for _, entry := range x[name] {
		versions = append(versions, entry.GetText("version"))
	}
	if versions == nil {
		return nil, fmt.Errorf("the repository has no package %s", name)
	}
	version, err := Highest(versions, constraint)
	if err != nil {
		return nil, err
	}
	return x[name][slices.Index(versions, version)], nil
}

func (c *Client) indexPath(r Repository) string {
	return inside(c.CacheDir, "indexes", strings.TrimPrefix(Digest([]byte(r.URL)), "sha256:")+".yaml")
}

// Update fetches a repository's index anew.
func (c *Client) Update(ctx context.Context, r Repository) (Index, error) {
	address, err := r.resolve("index.yaml")
	if err != nil {
		return nil, err
	}
	response, err := r.send(ctx, "GET", address, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := c.download("the index of "+address.Host, response.Body, response.ContentLength)
	if err != nil {
		return nil, err
	}
	c.parsing.Lock()
	defer c.parsing.Unlock()
	index, err := ParseIndex(Redacted(address.String()), data)
	if err == nil {
		c.writeToCache(c.indexPath(r), data)
	}
	return index, err
}

// Index returns a repository's index as hull or Helm last fetched it, and fetches it if neither has.
func (c *Client) Index(ctx context.Context, r Repository) (Index, error) {
	path := c.indexPath(r)
	if helms := inside(c.Helm.RepositoryCache, r.Name+"-index.yaml"); r.FromHelm && modified(helms).After(modified(path)) {
		path = helms
	}
	data, _ := os.ReadFile(path)
	if index, err := ParseIndex("", data); err == nil {
		return index, nil
	}
	return c.Update(ctx, r)
}

// modified is zero for a file that is not there.
func modified(path string) time.Time {
	if info, err := os.Stat(path); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}
