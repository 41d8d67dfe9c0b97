package cli

import (
	"github.com/spf13/cobra"

	"hull.dev/hull/internal/source/fetch/registry"
)

func newPush(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push PACKAGE DESTINATION",
		Short: "Publish a package",
		Long: `Publish a directory or an archive to an OCI registry, or to an HTTP repository with ChartMuseum's API.

A chart's name is added to an oci:// address that has no tag. So is a package's,
unless the address ends in it. The tag defaults to the version. A tag that names
an image is never written over.`,
		Example: "  hull push ./web oci://registry.example.com/charts",
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			artifact, err := app.finder.Artifact(cmd.Context(), app.packageAt(args[0]))
			if err != nil {
				return err
			}
			app.finder.Login.Host = ""
			where, err := app.finder.Push(cmd.Context(), artifact, args[1])
			if err != nil {
				return err
			}
			return app.say("Pushed %s to %s\nThe archive's digest is %s", artifact.File, where, registry.Digest(artifact.Archive))
		},
	}
	app.registerAccess(cmd.Flags())
	return cmd
}
