package cli

import (
	"github.com/spf13/cobra"

	"hull.dev/hull/internal/deploy"
)

const defaultHistory = 10

// deployFlags are what install and upgrade share.
type deployFlags struct {
	valueFlags
	runFlags
	request deploy.Request
}

func (d *deployFlags) register(cmd *cobra.Command) {
	d.valueFlags.register(cmd.Flags())
	d.runFlags.register(cmd)
	d.HistoryMax = defaultHistory
	flags := cmd.Flags()
	flags.BoolVar(&d.CreateNamespace, "create-namespace", false, "create the release's namespace if it is absent")
	flags.BoolVar(&d.NoAtomic, "no-atomic", false, "after a failure, leave the cluster as it is")
	flags.BoolVar(&d.TakeOwnership, "take-ownership", false, "take over objects that exist and are not the release's")
	flags.BoolVar(&d.request.SkipRequires, "skip-requires", false, "do not install the releases that the package requires")
}

func (d *deployFlags) run(app *App, cmd *cobra.Command, args []string) (err error) {
	request := d.request
	if request.Options, err = d.options(); err != nil {
		return err
	}
	name, path := releaseAndPackage(args)
	s, err := app.open(name, path, &d.valueFlags)
	if err != nil {
		return err
	}
	c, err := app.connectTo(s.env)
	if err != nil {
		return err
	}
	request.Target, request.Source, request.Values = c.target(s.release), s.Source, s.values
	result, err := c.Deploy(cmd.Context(), request)
	if err != nil {
		return err
	}
	return app.printResult(result, d.output)
}

func newInstall(app *App) *cobra.Command {
	flags := deployFlags{request: deploy.Request{Install: true}}
	cmd := &cobra.Command{
		Use:   "install [RELEASE] [PACKAGE]",
		Short: "Install a package",
		Long: `Install a package, and wait until it is ready. A failed install removes what it created.

PACKAGE defaults to the current directory, and RELEASE to the package's name.`,
		Example: `  hull install ./web
  hull install shop ./web -n shop --create-namespace --set replicas=3`,
		Args: arguments(0, 2),
		RunE: func(cmd *cobra.Command, args []string) error { return flags.run(app, cmd, args) },
	}
	flags.register(cmd)
	return cmd
}
