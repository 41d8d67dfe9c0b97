package cli

import (
	"github.com/spf13/cobra"

	"hull.dev/hull/internal/registry"
)

func newPush(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push PACKAGE DESTINATION",
		Short: "Publish a package",
		Long: `Publish a directory or an archive to an OCI registry, or to an HTTP repository with ChartMuseum's API.

The package's name is added to an oci:// address that has no tag and does not
end in it. The tag defaults to the package's version.`,
		Example: "  hull push ./web oci://registry.example.com/charts",
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			artifact, err := app.finder.Artifact(cmd.Context(), args[0], "")
			if err != nil {
				return err
			}
			where, err := app.finder.Push(cmd.Context(), artifact, args[1])
			if err != nil {
				return err
			}
			return app.say("Pushed %s to %s\nThe archive's digest is %s", artifact.File, where, registry.Digest(artifact.Archive))
		},
	}
	app.registerTransport(cmd.Flags())
	return cmd
}
