package kube

import (
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
)

// Type returns the schema of a kind, or nil if the cluster publishes none.
// Built-in kinds cost no request.
func (c *Client) Type(ctx context.Context, apiVersion, kind string) (*schema.Type, error) {
	if t := schema.Builtin(apiVersion, kind); t != nil {
		return t, nil
	}
	c.catalog.schemasMu.Lock()
	defer c.catalog.schemasMu.Unlock()
	key := versionKind{apiVersion, kind}
	if t, known := c.catalog.types[key]; known {
		return t, nil
	}
	t, err := c.customType(ctx, apiVersion, kind)
	if err != nil {
		return nil, fmt.Errorf("read the schema of %s: %w", kind, err)
	}
	if c.catalog.types == nil {
		c.catalog.types = map[versionKind]*schema.Type{}
	}
	c.catalog.types[key] = t
	return t, nil
}

// customType takes the schema from an expected CRD, or else from the cluster's OpenAPI, or else from the running CRD.
func (c *Client) customType(ctx context.Context, apiVersion, kind string) (*schema.Type, error) {
	group, version := object.SplitAPIVersion(apiVersion)
	if crd, ok := c.catalog.expectedCRD(apiVersion, kind); ok {
		return schema.FromCRD(crd, version), nil
	}
	published, err := c.openAPI(ctx, apiVersion)
	if err != nil {
		return nil, err
	}
	if t := published.Type(apiVersion, kind); t != nil {
		return t, nil
	}

	// OpenAPI lags a moment behind a new CRD. The CRD itself comes last, since not everyone may read it.
	resource, err := c.Resolve(ctx, apiVersion, kind)
	var crd object.Object
	if err == nil {
		name := resource.Plural + "." + group
		crd, err = c.Get(ctx, object.Ref{APIVersion: object.CRD.Group + "/v1", Kind: object.CRD.Kind, Name: name})
	}
	if Fatal(err) {
		return nil, err
	}
	if !crd.Exists() {
		return nil, nil
	}
	return schema.FromCRD(crd, version), nil
}

// openAPI returns the parsed document of an API version, or nil if it has none.
func (c *Client) openAPI(ctx context.Context, apiVersion string) (*schema.Document, error) {
	if known := c.catalog.documents[apiVersion]; known != nil {
		return known, nil
	}
	data, err := c.downloadOpenAPI(ctx, apiVersion)
	// For a group whose last CRD is gone, the server goes on answering, with no content.
	if err != nil || len(data) == 0 {
		return nil, err
	}
	published, err := schema.FromOpenAPI(data)
	if c.catalog.documents == nil {
		c.catalog.documents = map[string]*schema.Document{}
	}
	c.catalog.documents[apiVersion] = published
	return published, err
}

// downloadOpenAPI returns the copy in CacheDir if the server confirms it.
//
// It does not go through the index at /openapi/v3, whose hashes lag a second behind a
// changed CRD. The server's ETag is the SHA-512 of the document, so the cache need not store one:
// https://github.com/kubernetes/kube-openapi/blob/d427ff9ee9ad/pkg/handler3/handler.go#L121
func (c *Client) downloadOpenAPI(ctx context.Context, apiVersion string) ([]byte, error) {
	path, err := Resource{APIVersion: apiVersion}.path("", "")
	if err != nil {
		return nil, err
	}
	file := ""
	if c.CacheDir != "" {
		file = filepath.Join(c.CacheDir, "openapi", fmt.Sprintf("%x.json", sha256.Sum256([]byte(c.host+path))))
	}
	cached, _ := os.ReadFile(file) // A copy that is absent or was cut short has another ETag.
	data, err := c.do(ctx, request{method: http.MethodGet, path: "/openapi/v3" + path, etag: fmt.Sprintf(`"%X"`, sha512.Sum512(cached))})
	status, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case answered && status.Status().Code == http.StatusNotModified:
		return cached, nil
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	if file != "" {
		// A cache that cannot be written only costs time.
		_ = os.MkdirAll(filepath.Dir(file), 0o700)
		_ = os.WriteFile(file, data, 0o600)
	}
	return data, nil
}
