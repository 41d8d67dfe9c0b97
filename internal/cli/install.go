package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/deploy"
)

func newInstall(app *App) *cobra.Command {
	flags := deployFlags{request: deploy.Request{Install: true}}
	cmd := &cobra.Command{
		Use:   "install [RELEASE] [PACKAGE]",
		Short: "Install a chart or a package",
		Long: `Install a chart or a package, and wait until it is ready. A failed install is undone.

PACKAGE is a directory, an archive, REPOSITORY/NAME, or an oci://, https:// or git:: address. It
defaults to the current directory, and RELEASE defaults to the package's name.`,
		Example: `  # Install a local package under its own name.
  hull install ./web
  # Install a chart from a repository, into a new namespace.
  hull install shop team/web --version 1.2.0 -n shop --create-namespace -f prod.yaml`,
		Annotations: commonFlags("values set version namespace create-namespace dry-run timeout no-wait no-atomic"),
		Args:        arguments(0, 2),
		RunE:        func(cmd *cobra.Command, args []string) error { return flags.run(app, cmd, args) },
	}
	flags.register(cmd)
	flags.registerPolicy(cmd.Flags())
	cmd.Flags().BoolVar(&flags.reset, "reset-values", false, "forget the -f and --set values of a failed install")
	rarely(cmd.Flags(), func(rare *pflag.FlagSet) {
		rare.BoolVarP(&flags.generateName, "generate-name", "g", false, "name the release after the package and the time")
		addAlways(rare, "replace", "hull installs over a release that failed or was uninstalled")
	})
	app.registerVersion(cmd.Flags())
	return cmd
}
