package cli

import (
	"cmp"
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

func newPackage(app *App) *cobra.Command {
	var destination, version, appVersion string
	var update bool
	var signing signFlags
	cmd := &cobra.Command{
		Use:   "package [PACKAGE...]",
		Short: "Pack a chart or a package into an archive",
		Long: `Pack a chart or a package into one archive, and print the archive's path. The same files always
give the same bytes.`,
		Example: `  hull package ./web -d dist
  hull package ./web --version 1.2.0 --sign --key ci --keyring secret.gpg`,
		Annotations: commonFlags("destination version app-version dependency-update sign key"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := semver.NewVersion(version); version != "" && err != nil {
				return usagef("--version: %q is not a SemVer version", version)
			}
			if len(args) == 0 {
				args = []string{"."}
			}
			signer, err := signing.signer(app)
			if err != nil {
				return err
			}
			for _, path := range args {
				if update {
					if err := app.finder.Resolve(cmd.Context(), path, source.Newest); err != nil {
						return err
					}
				}
				artifact, err := app.finder.Artifact(cmd.Context(), app.packageAt(path))
				if err == nil && version+appVersion != "" {
					artifact, err = load.Stamp(artifact, map[string]string{"version": version, "appVersion": appVersion})
				}
				if err == nil && signer != nil {
					artifact, err = load.Sign(artifact, *signer)
				}
				if err != nil {
					return err
				}
				if err := app.saveArchive(artifact, destination); err != nil {
					return err
				}
			}
			return nil
		},
	}
	cmd.Flags().StringVarP(&destination, "destination", "d", ".", "the `directory` to write to")
	cmd.Flags().StringVar(&version, "version", "", "give the archive this `version`")
	cmd.Flags().StringVar(&appVersion, "app-version", "", "give the archive this `appVersion`")
	cmd.Flags().BoolVarP(&update, "dependency-update", "u", false, "run hull dependency update first")
	app.registerAccess(cmd.Flags())
	signing.register(app, cmd.Flags())
	return cmd
}

func (app *App) saveArchive(artifact registry.Artifact, dir string) error {
	file := filepath.Join(dir, artifact.File)
	if err := cmp.Or(os.MkdirAll(dir, 0o755), atomicfile.Write(file, artifact.Archive, 0o644)); err != nil {
		return err
	}
	if artifact.Provenance != nil {
		if err := atomicfile.Write(file+signature.Extension, artifact.Provenance, 0o644); err != nil {
			return err
		}
	}
	return app.say("%s", file)
}
