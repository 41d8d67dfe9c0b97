package cli

import (
	"cmp"
	"os"

	"github.com/spf13/pflag"

	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/load"
)

func newFinder(c *console) load.Finder {
	return load.Finder{OnWarning: c.Warn, Client: &registry.Client{
		CacheDir: ownDir(os.UserCacheDir), ConfigDir: ownDir(os.UserConfigDir), Progress: c.downloading,
	}}
}

// packageAt returns the Spec for an address. It also ties --username and --password to that address's
// host, so that the hosts of the package's dependencies do not get them.
func (app *App) packageAt(address string) load.Spec {
	spec := app.spec
	spec.Address = cmp.Or(address, ".")
	spec.Manifests = address != here
	spec.Signed = app.finder.Trust.NeedsSignature()
	app.finder.Login.Host = app.finder.Host(spec)
	return spec
}

// registerTransport adds the flags that say how to reach a registry or a repository.
func (app *App) registerTransport(flags *pflag.FlagSet) {
	app.registerTLS(flags)
	flags.BoolVar(&app.finder.PlainHTTP, "plain-http", false, "speak HTTP to an OCI registry")
}

func (app *App) registerTLS(flags *pflag.FlagSet) {
	rarely(flags, func(flags *pflag.FlagSet) {
		tls := &app.finder.TLS
		flags.StringVar(&tls.CAFile, "ca-file", "", "trust the registry or repository by the certificates in this `file`")
		flags.StringVar(&tls.CertFile, "cert-file", "", "the client certificate's `file`")
		flags.StringVar(&tls.KeyFile, "key-file", "", "the client key's `file`")
		flags.BoolVar(&tls.Insecure, "insecure-skip-tls-verify", false, "trust any certificate of a registry or repository")
	})
}

// registerAccess adds the transport's flags, and a login for this one command.
func (app *App) registerAccess(flags *pflag.FlagSet) {
	app.registerTransport(flags)
	rarely(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&app.finder.Login.Username, "username", "", "the user's `name` at the registry or repository")
		flags.StringVar(&app.finder.Login.Password, "password", "", "the user's `password`; other users of this machine can see it")
	})
}

// registerVersion adds the flags that choose, reach and verify a PACKAGE.
func (app *App) registerVersion(flags *pflag.FlagSet) {
	flags.StringVar(&app.spec.Version, "version", "", "the package's version, a SemVer `constraint`, or a git ref")
	app.trust.register(flags)
	app.registerAccess(flags)
	rarely(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&app.spec.Repository, "repo", "", "the `address` of the repository in which PACKAGE is a name")
		flags.BoolVar(&app.spec.Prereleases, "devel", false, "let the newest version be a pre-release")
	})
}
