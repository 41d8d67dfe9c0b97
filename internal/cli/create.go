package cli

import (
	"github.com/spf13/cobra"

	"hull.dev/hull/internal/scaffold"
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
			if err := scaffold.Create(args[0]); err != nil {
				return err
			}
			return app.say("Created %s. Check it with hull lint %[1]s, and install it with hull install %[1]s.", args[0])
		},
	}
}
