package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/archive"
)

func newPull(app *App) *cobra.Command {
	var destination string
	var untar bool
	cmd := &cobra.Command{
		Use:   "pull PACKAGE",
		Short: "Download a package",
		Example: `  hull pull oci://registry.example.com/charts/web --version '^1.2'
  hull pull team/web --untar`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			artifact, err := app.finder.Artifact(cmd.Context(), args[0], app.version)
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
			dir := filepath.Join(destination, artifact.Name)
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
	cmd.Flags().BoolVar(&untar, "untar", false, "write the package's files, and not its archive")
	return cmd
}
