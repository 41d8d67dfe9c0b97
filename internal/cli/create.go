package cli

import (
	"github.com/spf13/cobra"

	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/scaffold"
	"hull.dev/hull/internal/source"
)

func newCreate(app *App) *cobra.Command {
	return &cobra.Command{
		Use:   "create NAME",
		Short: "Start a new package",
		Long: `Write a small package to start from, with a Deployment, a Service, values and a test. The package
is named after its directory, which must be new or empty.`,
		Example: `  hull create web
  hull create packages/shop`,
		Args: arguments(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := args[0]
			if err := scaffold.Create(dir); err != nil {
				return err
			}
			lint := offer.Target{}.Line("hull", "lint", dir) // It needs no cluster.
			install := app.offerFor(source.Environment{}).Line("hull", "install", dir)
			return app.say("Created %s. Check it with %s, and install it with %s.", dir, lint, install)
		},
	}
}
