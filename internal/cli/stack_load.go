package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/stack"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/values/sops"
)

// load reads the helmfile, and returns the runner of its releases.
func (s *stackFlags) load(ctx context.Context, app *App, access inspect.SecretAccess) (*stack.Runner, error) {
	if len(validation.IsValidLabelValue(s.name)) > 0 || min(s.concurrency, s.timeout) < 0 {
		return nil, usagef("--name takes at most 63 letters, digits and dashes, and --concurrency and --timeout are not negative")
	}
	if err := s.completeOptions(app, access); err != nil {
		return nil, err
	}
	checkout, err := checkoutOf(cmp.Or(s.Path, "."))
	if err != nil {
		return nil, err
	}
	if s.untrusted {
		// The root stays open for as long as the program runs.
		if s.Checkout, err = os.OpenRoot(checkout); err != nil {
			return nil, err
		}
	}
	loaded, err := s.readStack(ctx, app)
	if err != nil {
		return nil, err
	}
	verifies := app.trust.verify || loaded.Verifies()
	if app.trust.keyring != "" && !verifies {
		return nil, usagef("--keyring needs --verify, or a release with verify: true")
	}

	options := s.options
	options.Timeout = defaultTimeout
	options.LockTimeout = store.DefaultLockTimeout
	options.HistoryMax = defaultHistory
	if err := s.readPolicy(app, &options.Drift); err != nil {
		return nil, err
	}
	options.Risks.Policy = app.acceptedRisks
	return &stack.Runner{
		Stack: loaded, Identity: s.identity(checkout, loaded.Root), Machine: s.Machine,
		Finder: app.finder, Keyring: app.trust.keyringFile(), Secrets: access,
		Context: s.KubeContext, Connect: app.connectForStack, Progress: newBoard(app),
		Options: options, Selective: len(s.Selectors) > 0, AllowNoMatch: s.AllowNoMatch,
		Concurrency: cmp.Or(s.concurrency, defaultConcurrency), Timeout: time.Duration(s.timeout) * time.Second,
	}, nil
}

// completeOptions fills in the helmfile's options from the global flags, the state values and helmfile's variables.
func (s *stackFlags) completeOptions(app *App, access inspect.SecretAccess) error {
	s.Machine = app.newMachine(access)
	fromEnvironment, err := helmfile.ReadVariables(os.Getenv)
	if err != nil {
		return err
	}
	s.Namespace = app.namespace
	s.KubeContext = app.cluster.CurrentContext
	s.Follow(fromEnvironment)
	if fromEnvironment.NoColor || s.noColor {
		app.color = "never"
	}
	return nil
}

// secretAccess keeps the secrets from an untrusted checkout. The commands that only compare get stand-ins for them.
// The others refuse, because a stand-in must never be applied or printed as a manifest.
func (s *stackFlags) secretAccess(command string) inspect.SecretAccess {
	if !s.untrusted {
		return inspect.ReadSecrets
	}
	switch command {
	case "plan", "drift", "list", "outdated":
		return inspect.StandInSecrets
	}
	return inspect.RefuseSecrets
}

func (app *App) decrypterFor(access inspect.SecretAccess) sops.Decrypter {
	switch access {
	case inspect.ReadSecrets:
		return app.decrypt
	case inspect.StandInSecrets:
		return sops.StandingIn(mask.Keyless)
	}
	return sops.Refusing("a checkout that is not trusted may not decrypt it; only plan and drift work with stand-ins")
}

func (app *App) connectForStack(context string) (stack.Cluster, error) {
	c, err := app.connectTo(source.Environment{Cluster: context})
	if err != nil {
		return stack.Cluster{}, err
	}
	return stack.Cluster{Deployer: c.Deployer, Namespace: c.namespace}, nil
}

// identity returns what each release records of its stack. The helmfile's path is relative to the checkout,
// so that it is the same on every machine.
func (s *stackFlags) identity(checkout, rootFile string) stack.Identity {
	absolute, _ := filepath.Abs(rootFile)
	relative, _ := filepath.Rel(checkout, absolute)
	identity := stack.Identity{Name: s.name, Root: filepath.ToSlash(relative), Environment: s.Environment}
	if address := s.Named(rootFile); address != rootFile { // It is in git, and was read from the cache.
		identity.Root = address
	}
	if s.Namespace != "" { // One file may be installed in several namespaces, and each is a stack of its own.
		identity.Environment += " in " + s.Namespace
	}
	return identity
}

// checkoutOf returns the top of the git checkout that holds a path. With none, that is
// the working directory if the path lies below it, and otherwise the path's own folder.
func checkoutOf(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	for dir := absolute; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir, nil
		}
	}
	if filepath.IsLocal(path) {
		return os.Getwd()
	}
	return filepath.Dir(absolute), nil
}
