package cli

import (
	"github.com/spf13/cobra"

	"hull.dev/hull/internal/source/fetch/registry"
)

func newPush(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push PACKAGE DESTINATION",
		Short: "Publish a chart or a package",
		Long: `Publish a directory or an archive to an OCI registry, or to an HTTP repository that has
ChartMuseum's API.

If an oci:// address has no tag, hull adds the name of the chart or package, and the version as the
tag. A package's name is not added if the address already ends in it. hull never overwrites a tag
that names an image.`,
		Example: `  hull push ./web oci://registry.example.com/charts
  hull push web-1.2.0.tgz oci://localhost:5000/charts --plain-http`,
		Annotations: commonFlags("username password plain-http"),
		Args:        arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			artifact, err := app.finder.Artifact(cmd.Context(), app.packageAt(args[0]))
			if err != nil {
				return err
			}
			// packageAt tied --username and --password to the package's host. From here on they are for the destination.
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
