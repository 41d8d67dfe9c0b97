package cli

import (
	"github.com/spf13/cobra"

	"hull.dev/hull/internal/deploy"
)

func newUpgrade(app *App) *cobra.Command {
	d := deployFlags{request: deploy.Request{Upgrade: true}}
	cmd := &cobra.Command{
		Use:   "upgrade [RELEASE] [PACKAGE]",
		Short: "Bring a release up to date with its package",
		Long: `Write what has changed or drifted, wait until it is ready, and delete what has
left the package. A failed upgrade is rolled back.

Without -f or --set, the release's recorded overrides apply. With any, those
given are the whole set.`,
		Example: `  hull upgrade ./web
  hull upgrade shop ./web --reuse-values --set image.tag=1.28`,
		Args: arguments(0, 2),
		RunE: func(cmd *cobra.Command, args []string) error { return d.run(app, cmd, args) },
	}
	d.register(cmd)
	app.registerVersion(cmd.Flags())
	d.registerUpgradeOnly(cmd)
	d.registerHistoryMax(cmd)
	d.registerAdopt(cmd)
	cmd.Flags().BoolVarP(&d.request.Install, "install", "i", false, "install the release if it is absent")
	return cmd
}
