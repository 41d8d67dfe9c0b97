package controller

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"oras.land/oras-go/v2/registry/remote/credentials"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/fetch/signature"
	"hull.dev/hull/internal/source/load"
)

// requestFor turns spec.package and spec.version into a request. The last step of an HTTP
// address is the name of a chart in that repository, unless the address is that of an archive.
func requestFor(address, version string) registry.Request {
	request := registry.Request{Source: address, Version: version, AmongTags: true}
	withoutQuery, _, _ := strings.Cut(address, "?")
	if strings.HasPrefix(address, "http") && !archive.HasExtension(withoutQuery) {
		request.Source, request.Name = path.Split(strings.TrimSuffix(address, "/"))
	}
	return request
}

// readRemote checks that the spec's address is allowed, and reads its login and keys with the tenant's rights.
func (p *pass) readRemote(ctx context.Context) (r remote, err error) {
	spec := p.object.Spec
	r = remote{request: requestFor(spec.Package, spec.Version), trust: p.Trust}
	if err := p.AllowedSources.Check(r.request.Source); err != nil {
		return r, fmt.Errorf("%w; add it to the controller's --allow-source", err)
	}
	if spec.SecretRef != nil {
		secret, err := p.readSecret(ctx, "secretRef", spec.SecretRef.Name)
		if err != nil {
			return r, err
		}
		if r.login, err = loginIn(ctx, secret, registry.HostOf(spec.Package)); err != nil {
			return r, fmt.Errorf("secretRef: %s: %w", secret.Ref(), err)
		}
	}
	if spec.Verify != nil {
		secret, err := p.readSecret(ctx, "verify", spec.Verify.SecretRef.Name)
		if err != nil {
			return r, err
		}
		keys, err := publicKeysIn(secret)
		if err != nil {
			return r, err
		}
		r.trust.Keys = append(slices.Clip(r.trust.Keys), keys) // Clip keeps a tenant's keys out of the list that all share.
	}
	return r, nil
}

// readSecret reads a Secret of the object's namespace. Field is where the spec names it.
func (p *pass) readSecret(ctx context.Context, field, name string) (object.Object, error) {
	secret, err := p.deployer.Client.Get(ctx, kube.Secrets.Ref(p.object.Namespace, name))
	if err == nil && !secret.Exists() {
		err = &missingError{"Secret/" + name + " does not exist"}
	}
	if err != nil {
		return secret, fmt.Errorf("%s: %w", field, err)
	}
	return secret, nil
}

func publicKeysIn(secret object.Object) (signature.Keys, error) {
	var pem []byte
	for _, f := range secret.Get("data").Entries() {
		if strings.HasSuffix(f.Key, ".pub") {
			pem = append(pem, dataOf(secret, f.Key)+"\n"...)
		}
	}
	return signature.ParseKeys("verify: *.pub in "+secret.Ref().String(), pem)
}

func dataOf(secret object.Object, key string) string {
	data, _ := base64.StdEncoding.DecodeString(secret.GetText("data", key)) // The server encoded it.
	return string(data)
}

// loginIn reads the login for a host from a Secret: from its .dockerconfigjson, or else from its username and password.
func loginIn(ctx context.Context, secret object.Object, host string) (registry.Login, error) {
	login := registry.Login{Username: dataOf(secret, "username"), Password: dataOf(secret, "password"), Host: host}
	if config := dataOf(secret, ".dockerconfigjson"); config != "" {
		store, err := credentials.NewMemoryStoreFromDockerConfig([]byte(config))
		if err != nil {
			return login, errors.New("its .dockerconfigjson is not a configuration of Docker's") // The error may quote a password.
		}
		found, _ := store.Get(ctx, host)
		login.Username, login.Password = found.Username, found.Password
	}
	if login.Password == "" {
		return login, fmt.Errorf("it has no password for %s", host)
	}
	return login, nil
}

// errPolling means that a source has not answered yet.
var errPolling = errors.New("the source is being fetched")

// pollSource gives the input its remote and that remote's poll. It waits only
// a moment for the result, so that a source that hangs holds up no check for drift.
func (p *pass) pollSource(ctx context.Context, in *input) (err error) {
	if in.remote, err = p.readRemote(ctx); err != nil {
		return err
	}
	in.poll = p.polls.of(in.remote)
	select {
	case <-in.poll.done:
		p.nextPoll = in.poll.expires.Add(pollWindow / 10) // A little later, so that this poll is gone by then.
		return in.poll.err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollWindow):
		p.nextPoll = time.Now()
		return errPolling
	}
}

// openRemote opens the very files that the poll has verified. If the cache has dropped them, it asks for a new poll.
func (p *pass) openRemote(ctx context.Context, in input) (source.Source, error) {
	client := p.polls.newClient(in.remote)
	fetched, cached := client.Reopen(in.poll.fetched)
	if !cached {
		p.polls.forget(in.remote, in.poll)
		p.nextPoll = time.Now()
		return nil, errStale
	}
	return load.Finder{Client: client}.Open(ctx, load.Spec{Address: p.object.Spec.Package, Fetched: &fetched})
}
