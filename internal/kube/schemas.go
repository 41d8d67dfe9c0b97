package kube

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/schema"
)

// Type returns the schema of a kind, or nil if the cluster publishes none.
// Built-in kinds cost no request.
func (c *Client) Type(ctx context.Context, apiVersion, kind string) (*schema.Type, error) {
	if t := schema.Builtin(apiVersion, kind); t != nil {
		return t, nil
	}
	c.catalog.schemasMu.Lock()
	defer c.catalog.schemasMu.Unlock()
	key := [2]string{apiVersion, kind}
	if t, known := c.catalog.types[key]; known {
		return t, nil
	}
	t, err := c.customType(ctx, apiVersion, kind)
	if err != nil {
		return nil, fmt.Errorf("read the schema of %s: %w", kind, err)
	}
	if c.catalog.types == nil {
		c.catalog.types = map[[2]string]*schema.Type{}
	}
	c.catalog.types[key] = t
	return t, nil
}

func (c *Client) customType(ctx context.Context, apiVersion, kind string) (*schema.Type, error) {
	group, version := object.SplitAPIVersion(apiVersion)
	if crd, ok := c.catalog.expected(apiVersion, kind); ok {
		return schema.FromCRD(crd, version), nil
	}
	published, err := c.openAPI(ctx, apiVersion)
	if err != nil {
		return nil, err
	}
	if published != nil {
		if t := published.Type(apiVersion, kind); t != nil {
			return t, nil
		}
	}

	// OpenAPI lags a moment behind a new CRD. Not everyone may read the CRD itself.
	resource, err := c.Resolve(ctx, apiVersion, kind)
	var crd object.Object
	if err == nil {
		crd, err = c.Get(ctx, object.Ref{APIVersion: object.CRD.Group + "/v1", Kind: object.CRD.Kind, Name: resource.Plural + "." + group})
	}
	if Fatal(err) {
		return nil, err
	}
	if !crd.Exists() {
		return nil, nil
	}
	return schema.FromCRD(crd, version), nil
}

// openAPI returns nil for an API version that has no document.
func (c *Client) openAPI(ctx context.Context, apiVersion string) (*schema.Document, error) {
	if known := c.catalog.documents[apiVersion]; known != nil {
		return known, nil
	}
	if c.catalog.index == nil {
		index, err := c.doJSON(ctx, request{method: http.MethodGet, path: "/openapi/v3"})
		if err != nil {
			return nil, err
		}
		c.catalog.index, c.catalog.documents = index, map[string]*schema.Document{}
	}
	path := groupPath(apiVersion)
	address := c.catalog.index.GetText("paths", strings.TrimPrefix(path, "/"), "serverRelativeURL")
	if address == "" {
		return nil, nil
	}

	// The address holds a hash of the content, so a cached copy is never out of date.
	_, hash, hashed := strings.Cut(address, "hash=")
	name := sha256.Sum256([]byte(c.host + address))
	file := ""
	if hashed && c.CacheDir != "" {
		file = filepath.Join(c.CacheDir, "openapi", hex.EncodeToString(name[:])+".json")
	}
	// A copy that is absent or was cut short does not parse, and is fetched again.
	data, _ := os.ReadFile(file)
	published, err := schema.FromOpenAPI(data)
	if err != nil {
		if data, err = c.do(ctx, request{method: http.MethodGet, path: "/openapi/v3" + path, query: url.Values{"hash": {hash}}}); err != nil {
			return nil, err
		}
		if published, err = schema.FromOpenAPI(data); err != nil {
			return nil, err
		}
		if file != "" && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
			_ = os.WriteFile(file, data, 0o600) // A cache that cannot be written only costs time.
		}
	}
	c.catalog.documents[apiVersion] = published
	return published, nil
}
