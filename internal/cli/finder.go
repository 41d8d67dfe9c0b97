package cli

import (
	"os"

	"github.com/spf13/pflag"

	"hull.dev/hull/internal/registry"
	"hull.dev/hull/internal/source"
)

func newFinder(c *console) source.Finder {
	return source.Finder{Client: &registry.Client{CacheDir: ownDir(os.UserCacheDir), ConfigDir: ownDir(os.UserConfigDir), Progress: c.downloading}}
}

// registerTransport adds the flags that say how to reach a registry or a repository.
func (app *App) registerTransport(flags *pflag.FlagSet) {
	app.registerTLS(flags)
	flags.BoolVar(&app.finder.PlainHTTP, "plain-http", false, "speak HTTP to an OCI registry")
}

func (app *App) registerTLS(flags *pflag.FlagSet) {
	tls := &app.finder.TLS
	flags.StringVar(&tls.CAFile, "ca-file", "", "trust the registry or repository by the certificates in this `file`")
	flags.StringVar(&tls.CertFile, "cert-file", "", "the client certificate's `file`")
	flags.StringVar(&tls.KeyFile, "key-file", "", "the client key's `file`")
	flags.BoolVar(&tls.Insecure, "insecure-skip-tls-verify", false, "trust any certificate of a registry or repository")
}

// registerVersion adds the flags of a command that takes a PACKAGE.
func (app *App) registerVersion(flags *pflag.FlagSet) {
	flags.StringVar(&app.version, "version", "", "the package's version, a SemVer `constraint`, or a git ref")
	app.registerTransport(flags)
}
