package cli

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/atomicfile"
	"hull.dev/hull/internal/registry"
)

func newPackage(app *App) *cobra.Command {
	var destination string
	cmd := &cobra.Command{
		Use:     "package [PACKAGE]",
		Short:   "Make a package's archive",
		Long:    "Write a package or a chart as one archive, and print its name. The same files always give the same bytes.",
		Example: "  hull package ./web -d dist",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, path := releaseAndPackage(args)
			artifact, err := app.finder.Artifact(cmd.Context(), path, "")
			if err != nil {
				return err
			}
			return app.saveArchive(artifact, destination)
		},
	}
	cmd.Flags().StringVarP(&destination, "destination", "d", ".", "the `directory` to write to")
	return cmd
}

func (app *App) saveArchive(artifact registry.Artifact, dir string) error {
	file := filepath.Join(dir, artifact.File)
	if err := cmp.Or(os.MkdirAll(dir, 0o755), atomicfile.Write(file, artifact.Archive, 0o644)); err != nil {
		return err
	}
	return app.say("%s", file)
}
