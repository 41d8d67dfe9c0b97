package cli

import (
	"context"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/deploy"
)

// deployFlags are what install, upgrade and plan share.
type deployFlags struct {
	valueFlags
	runFlags
	request deploy.Request
}

// registerInputs adds the flags that bear on what is to be done.
func (d *deployFlags) registerInputs(cmd *cobra.Command) {
	flags := cmd.Flags()
	d.valueFlags.register(flags)
	d.registerPostRenderer(flags)
	flags.BoolVar(&d.CreateNamespace, "create-namespace", false, "create the release's namespace if it is absent")
	flags.BoolVar(&d.TakeOwnership, "take-ownership", false, "take over objects that exist and are not the release's")
	flags.BoolVar(&d.request.SkipRequires, "skip-requires", false, "do not install the releases that the package requires")
}

func (d *deployFlags) registerUpgradeOnly(cmd *cobra.Command) {
	d.registerRecorded(cmd)
	d.registerDeleteData(cmd)
	d.registerForceReplace(cmd)
	addSelectors(cmd.Flags(), &d.request.Regenerate, "regenerate", "draw the random values at these `paths` anew (repeatable)")
	addIgnore(cmd.Flags(), &d.Drift)
}

func (d *deployFlags) register(cmd *cobra.Command) {
	d.registerInputs(cmd)
	d.runFlags.register(cmd)
	d.registerNoAtomic(cmd)
	d.HistoryMax = defaultHistory
}

func (d *deployFlags) prepare(ctx context.Context, app *App, name, path string, options deploy.Options) (*cluster, deploy.Request, error) {
	request := d.request
	s, err := app.open(ctx, name, path, &d.valueFlags)
	if err != nil {
		return nil, request, err
	}
	c, err := app.connectTo(s.env)
	if err != nil {
		return nil, request, err
	}
	request.Target, request.Source, request.Values, request.Options = c.target(s.release), s.Source, s.values, options
	return c, request, nil
}

func (d *deployFlags) run(app *App, cmd *cobra.Command, args []string) error {
	options, err := d.options()
	if err != nil {
		return err
	}
	name, path := releaseAndPackage(args)
	c, request, err := d.prepare(cmd.Context(), app, name, path, options)
	if err != nil {
		return err
	}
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
	app.registerVersion(cmd.Flags())
	return cmd
}
