package kube

import (
	"context"
	"net/http"
	"net/url"

	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Permission is something that RBAC grants.
type Permission struct {
	Verb      string `json:"verb"`
	Group     string `json:"group"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// Allowed asks the cluster whether this client has a permission.
func (c *Client) Allowed(ctx context.Context, p Permission) (bool, error) {
	attributes, err := jsonv1.Marshal(p)
	if err != nil {
		return false, err
	}
	review, err := c.doJSON(ctx, request{
		method: http.MethodPost, path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", contentType: "application/json",
		// A review stores nothing. Saying so lets audit rules and proxies tell it from a write.
		query: url.Values{"dryRun": {"All"}},
		body: []byte(`{"apiVersion":"authorization.k8s.io/v1","kind":"SelfSubjectAccessReview",` +
			`"spec":{"resourceAttributes":` + string(attributes) + `}}`),
	})
	return review.Get("status", "allowed").IsTrue(), err
}

// WhoAmI returns the user that the cluster takes this client for, after any impersonation. It needs Kubernetes 1.28.
func (c *Client) WhoAmI(ctx context.Context) (name string, extra map[string][]string, err error) {
	review, err := c.doJSON(ctx, request{
		method: http.MethodPost, path: "/apis/authentication.k8s.io/v1/selfsubjectreviews", contentType: "application/json",
		query: url.Values{"dryRun": {"All"}}, body: []byte(`{"apiVersion":"authentication.k8s.io/v1","kind":"SelfSubjectReview"}`),
	})
	user := review.Get("status", "userInfo")
	extra = map[string][]string{}
	for _, f := range user.Get("extra").Entries() {
		for _, value := range f.Value.Elements() {
			extra[f.Key] = append(extra[f.Key], value.Text)
		}
	}
	return user.GetText("username"), extra, err
}
