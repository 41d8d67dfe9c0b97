package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/source/fetch/archive"
)

func newPull(app *App) *cobra.Command {
	var destination, untarDir string
	var untar bool
	cmd := &cobra.Command{
		Use:     "pull PACKAGE",
		Aliases: []string{"fetch"},
		Short:   "Download a chart or a package",
		Example: `  hull pull oci://registry.example.com/charts/web --version '^1.2'
  hull pull team/web --untar`,
		Annotations: commonFlags("version destination untar untardir repo"),
		Args:        arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if untarDir != "" && !untar {
				return usagef("--untardir needs --untar")
			} else if untar && app.finder.WithProvenance {
				return usagef("a provenance file is for the archive, so --prov does not go with --untar")
			}
			artifact, err := app.finder.Artifact(cmd.Context(), app.packageAt(args[0]))
			if err != nil {
				return err
			}
			if !untar {
				return app.saveArchive(artifact, destination)
			}
			files, err := archive.Unpack(bytes.NewReader(artifact.Archive))
			if err != nil {
				return err
			}
			dir := filepath.Join(untarDir, artifact.Name)
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(destination, dir)
			}
			if _, err := os.Lstat(dir); err == nil {
				return fmt.Errorf("%s exists already", dir)
			}
			if err := os.CopyFS(dir, files); err != nil {
				return err
			}
			return app.say("%s", dir)
		},
	}
	app.registerVersion(cmd.Flags())
	cmd.Flags().StringVarP(&destination, "destination", "d", ".", "the `directory` to write to")
	cmd.Flags().BoolVar(&untar, "untar", false, "unpack the archive")
	cmd.Flags().BoolVar(&app.finder.WithProvenance, "prov", false, "download its provenance file too")
	cmd.Flags().StringVar(&untarDir, "untardir", "", "with --untar, unpack into this `directory` below the destination")
	return cmd
}
