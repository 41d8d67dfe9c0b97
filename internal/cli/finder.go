package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/registry"
	"hull.dev/hull/internal/source"
)

func newFinder(c *console) source.Finder {
	config, _ := os.UserConfigDir() // Without one, no repository is set up.
	return source.Finder{Client: &registry.Client{CacheDir: cacheDir(), ConfigDir: filepath.Join(config, "hull"), Progress: c.downloading}}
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

// downloading stays silent for the first second, and off a terminal prints a line every few.
func (c *console) downloading(name string, done, total int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.download != name {
		c.download, c.nextReport = name, time.Now().Add(time.Second)
	}
	if time.Now().Before(c.nextReport) {
		return
	}
	text := fmt.Sprintf("Downloading %s: %.1f", document.Printable(name), float64(done)/1e6)
	if total > 0 {
		text += fmt.Sprintf(" of %.1f", float64(total)/1e6)
	}
	if c.terminal {
		fmt.Fprint(c.out, "\r\x1b[K"+text+" MB")
		c.transient = true
		return
	}
	c.nextReport = time.Now().Add(5 * time.Second)
	c.println(text + " MB")
}
