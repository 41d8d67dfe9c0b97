package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// stores returns the credentials that Helm and Docker have saved.
func (c *Client) stores() (helms, dockers credentials.Store, err error) {
	if helms, err = credentials.NewStore(c.Helm.RegistryConfig, credentials.StoreOptions{AllowPlaintextPut: true}); err != nil {
		return nil, nil, fmt.Errorf("read Helm's credentials: %w", err)
	}
	dockers, err = credentials.NewStoreFromDocker(credentials.StoreOptions{AllowPlaintextPut: true, DetectDefaultNativeStore: true})
	if err != nil {
		return nil, nil, fmt.Errorf("read Docker's credentials: %w", err)
	}
	return helms, dockers, nil
}

// credentialFor prefers the command line's login, then a given one, and then Helm's, as Helm does.
func (c *Client) credentialFor(host string, given Given) (auth.CredentialFunc, error) {
	if c.Login.isFor(host) {
		return auth.StaticCredential(host, auth.Credential{Username: c.Login.Username, Password: c.Login.Password}), nil
	}
	if given.hasLogin() {
		return auth.StaticCredential(host, auth.Credential{Username: given.Username, Password: given.Password}), nil
	}
	if c.guarded() {
		return auth.StaticCredential(host, auth.EmptyCredential), nil
	}
	helms, dockers, err := c.stores()
	return credentials.Credential(credentials.NewStoreWithFallbacks(helms, dockers)), err
}

// SaveLogin stores credentials, once the registry has accepted them. They go to
// Docker's store, unless Helm's has an older login that would take precedence, or the user has named Helm's file.
func (c *Client) SaveLogin(ctx context.Context, address, username, password string) error {
	host := HostOf(address)
	registry, err := remote.NewRegistry(host)
	if err != nil {
		return err
	}
	if registry.Client, registry.PlainHTTP, err = c.connect(ctx, host); err != nil {
		return err
	}
	helms, store, err := c.stores()
	if err != nil {
		return err
	}
	older, _ := credentials.Credential(helms)(ctx, host)
	if older != auth.EmptyCredential || c.Helm.RegistryConfig != DefaultHelmFiles().RegistryConfig {
		store = helms
	}
	return credentials.Login(ctx, store, registry, auth.Credential{Username: username, Password: password})
}

// withLoginHint tells the user how to log in, if that is what a registry's error is about.
func (c *Client) withLoginHint(err error, address string) error {
	needsLogin := errors.Is(err, auth.ErrBasicCredentialNotFound) || statusOf(err) == http.StatusUnauthorized
	if needsLogin && !c.guarded() {
		return fmt.Errorf("%w; log in with hull login %s", err, HostOf(Redacted(address)))
	}
	return err
}

// statusOf returns the HTTP status of a registry's error, or 0 for any other error.
func statusOf(err error) int {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return response.StatusCode
	}
	return 0
}

// Logout removes a registry's credentials from both stores.
func (c *Client) Logout(ctx context.Context, address string) error {
	helms, dockers, err := c.stores()
	if err != nil {
		return err
	}
	helmErr := credentials.Logout(ctx, helms, HostOf(address))
	dockerErr := credentials.Logout(ctx, dockers, HostOf(address))
	return cmp.Or(helmErr, dockerErr)
}
