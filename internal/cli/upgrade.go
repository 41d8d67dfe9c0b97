package cli

import (
	"github.com/spf13/cobra"

	"hull.dev/hull/internal/deploy"
)

func newUpgrade(app *App) *cobra.Command {
	d := deployFlags{request: deploy.Request{Upgrade: true}}
	cmd := &cobra.Command{
		Use:   "upgrade [RELEASE] [PACKAGE]",
		Short: "Upgrade a release to what its package renders now",
		Long: `Apply what has changed or drifted, wait until it is ready, and delete the objects that the package
no longer has. A failed upgrade is rolled back. If nothing has changed, there is no new revision.

With no -f or --set, hull reuses the values of the last deploy. With any, they replace all of
those, unless you pass --reuse-values.`,
		Example: `  # Install the release, or upgrade it if it exists.
  hull upgrade --install shop ./web -f prod.yaml
  # Change one value, and keep the others.
  hull upgrade shop ./web --reuse-values --set image.tag=1.28`,
		Annotations: commonFlags("install values set reuse-values version namespace dry-run timeout no-wait no-atomic adopt"),
		Args:        arguments(0, 2),
		RunE:        func(cmd *cobra.Command, args []string) error { return d.run(app, cmd, args) },
	}
	d.register(cmd)
	app.registerVersion(cmd.Flags())
	d.registerUpgradeOnly(cmd)
	d.registerHistoryMax(cmd)
	d.registerAdopt(cmd)
	cmd.Flags().BoolVarP(&d.request.Install, "install", "i", false, "install the release if it does not exist")
	return cmd
}
