package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/Masterminds/semver/v3"
	"github.com/spf13/cobra"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/fetch/signature"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/sys/atomicfile"
)

type packageFlags struct {
	destination, version, appVersion string
	updateDependencies               bool
	signing                          signFlags
}

func newPackage(app *App) *cobra.Command {
	var p packageFlags
	cmd := &cobra.Command{
		Use:   "package [PACKAGE...]",
		Short: "Pack a chart or a package into an archive",
		Long: `Pack a chart or a package into one archive, and print the archive's path. The same files always
give the same bytes.`,
		Example: `  hull package ./web -d dist
  hull package ./web --version 1.2.0 --sign --key ci --keyring secret.gpg`,
		Annotations: commonFlags("destination version app-version dependency-update sign key"),
		RunE:        func(cmd *cobra.Command, paths []string) error { return p.run(cmd.Context(), app, paths) },
	}
	cmd.Flags().StringVarP(&p.destination, "destination", "d", ".", "the `directory` to write to")
	cmd.Flags().StringVar(&p.version, "version", "", "give the archive this `version`")
	cmd.Flags().StringVar(&p.appVersion, "app-version", "", "give the archive this `appVersion`")
	cmd.Flags().BoolVarP(&p.updateDependencies, "dependency-update", "u", false, "run hull dependency update first")
	app.registerAccess(cmd.Flags())
	p.signing.register(app, cmd.Flags())
	return cmd
}

func (p *packageFlags) run(ctx context.Context, app *App, paths []string) error {
	if p.version != "" {
		if _, err := semver.NewVersion(p.version); err != nil {
			return usagef("--version: %q is not a SemVer version", p.version)
		}
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	signer, err := p.signing.signer(app)
	if err != nil {
		return err
	}
	for _, path := range paths {
		artifact, err := p.pack(ctx, app, path)
		if err != nil {
			return err
		}
		if signer != nil {
			if artifact, err = load.Sign(artifact, *signer); err != nil {
				return err
			}
		}
		if err := app.saveArchive(artifact, p.destination); err != nil {
			return err
		}
	}
	return nil
}

// pack makes the archive of one package, with the versions that the flags give it.
func (p *packageFlags) pack(ctx context.Context, app *App, path string) (registry.Artifact, error) {
	if p.updateDependencies {
		if err := app.finder.Resolve(ctx, path, source.Newest); err != nil {
			return registry.Artifact{}, err
		}
	}
	artifact, err := app.finder.Artifact(ctx, app.packageAt(path))
	if err != nil {
		return registry.Artifact{}, err
	}
	if p.version == "" && p.appVersion == "" {
		return artifact, nil
	}
	return load.Stamp(artifact, map[string]string{"version": p.version, "appVersion": p.appVersion})
}

// saveArchive writes an archive and any provenance file of it, and prints the archive's path.
func (app *App) saveArchive(artifact registry.Artifact, dir string) error {
	file := filepath.Join(dir, artifact.File)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := atomicfile.Write(file, artifact.Archive, 0o644); err != nil {
		return err
	}
	if artifact.Provenance != nil {
		if err := atomicfile.Write(file+signature.Extension, artifact.Provenance, 0o644); err != nil {
			return err
		}
	}
	return app.say("%s", file)
}
