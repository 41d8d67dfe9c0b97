package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/registry"
)

// cluster is a connection, and the namespace in which the command works.
type cluster struct {
	*deploy.Deployer
	namespace string
	// namespaceChosen is false if the namespace is only the default of the kubeconfig's context.
	namespaceChosen bool
}

// target names a release. Unless the user chose the namespace, hull may search the others for it.
func (c *cluster) target(name string) inspect.Target {
	return inspect.Target{Namespace: c.namespace, Name: name, Search: !c.namespaceChosen}
}

// chosenNamespace returns the namespace of -n, the package's environment or a variable. It is empty if none names one.
func (app *App) chosenNamespace(env source.Environment) (string, error) {
	namespace := cmp.Or(app.namespace, env.Namespace, variable("NAMESPACE"))
	if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		return "", fmt.Errorf("%q cannot name a namespace: use at most 63 lower-case letters, digits and dashes", namespace)
	}
	return namespace, nil
}

func (app *App) connect() (*cluster, error) { return app.connectTo(source.Environment{}) }

// inContext returns a copy of the app that has only this --kube-context.
func (app *App) inContext(context string) *App {
	other := *app
	other.cluster.CurrentContext = context
	other.contexts = nil
	return &other
}

// connectTo reads the kubeconfig, and makes no request. Flags take precedence over the package's environment.
func (app *App) connectTo(env source.Environment) (*cluster, error) {
	chosen, err := app.chosenNamespace(env)
	if err != nil {
		return nil, err
	}
	lease, err := lockLease()
	if err != nil {
		return nil, err
	}
	config, contextNamespace, err := app.config(env)
	if err != nil {
		return nil, err
	}
	if app.debug {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return requestLog{next, app.console} })
	}
	client, err := kube.New(config)
	if err != nil {
		return nil, err
	}
	client.CacheDir = ownDir(os.UserCacheDir)
	inspector := inspect.Inspector{
		Client: client, Observer: app.console, AllowEnv: allowEnv(), Trusted: true,
		Decrypt: app.decrypt, ShowSecrets: app.console.masker.ShowSecrets, Offer: app.offerFor(env), Health: app.health,
		OpenRecorded: app.finder.OpenRecorded,
	}
	return &cluster{
		Deployer:  &deploy.Deployer{Inspector: inspector, Actor: actor(), Lease: lease},
		namespace: cmp.Or(chosen, contextNamespace), namespaceChosen: chosen != "",
	}, nil
}

// contextFor returns the name of the context to use, or "" for the kubeconfig's current one.
func (app *App) contextFor(env source.Environment) string {
	return cmp.Or(app.cluster.CurrentContext, env.Cluster, variable("KUBECONTEXT"))
}

// offerFor returns the cluster as the commands that hull offers must name it.
// Its paths are absolute, because the user may paste a command in another directory.
func (app *App) offerFor(env source.Environment) offer.Target {
	absolute := func(path string) string {
		if full, err := filepath.Abs(path); err == nil && path != "" {
			return full
		}
		return path
	}
	server, user := app.cluster.ClusterInfo, app.cluster.AuthInfo
	return offer.Target{
		Context: app.contextFor(env), Kubeconfig: absolute(app.kubeconfig),
		Server: registry.Redacted(server.Server), CAFile: absolute(server.CertificateAuthority), TLSServerName: server.TLSServerName,
		Insecure: server.InsecureSkipTLSVerify, User: user.Impersonate, Groups: user.ImpersonateGroups,
	}
}

// config returns the client's configuration, and the namespace of its context.
func (app *App) config(env source.Environment) (*rest.Config, string, error) {
	overrides := app.cluster
	overrides.CurrentContext = app.contextFor(env)
	config, namespace, err := kube.LoadConfig(app.kubeconfig, overrides)
	if errors.Is(err, kube.ErrNoConfig) {
		return nil, "", fmt.Errorf("%w; set KUBECONFIG or pass --kubeconfig", err)
	}
	if err != nil {
		return nil, namespace, err
	}
	if app.qps > 0 && app.burst > 0 {
		config.QPS, config.Burst = app.qps, app.burst
	}
	return config, namespace, nil
}

// contextNamespace ignores a missing kubeconfig, because its callers also work without a cluster.
func (app *App) contextNamespace(env source.Environment) string {
	_, namespace, _ := app.config(env)
	return cmp.Or(namespace, "default")
}

// allowEnv reports whether templates may read environment variables.
func allowEnv() bool { return os.Getenv("HULL_RENDER_ENV") == "1" }

// lockLease returns how long a release's lock outlives a run that has died.
func lockLease() (time.Duration, error) {
	text := cmp.Or(os.Getenv("HULL_LOCK_LEASE"), store.DefaultLease.String())
	lease, err := time.ParseDuration(text)
	inRange := time.Second <= lease && lease <= store.DefaultLease
	if err != nil || !inRange {
		return 0, fmt.Errorf("HULL_LOCK_LEASE must be a duration from 1s to %s, not %q", store.DefaultLease, text)
	}
	return lease, nil
}

// ownDir returns hull's folder in the user's cache or config directory, or "" for a user who has no home.
func ownDir(userDir func() (string, error)) string {
	dir, err := userDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "hull")
}

// actor returns user@host, for a release's history and its lock.
func actor() string {
	name := "unknown"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return strings.TrimSuffix(name+"@"+host, "@")
}
