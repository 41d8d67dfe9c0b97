package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/source"
)

// deployFlags are what install, upgrade and plan share.
type deployFlags struct {
	policyFlag
	valueFlags
	runFlags
	request      deploy.Request
	generateName bool
}

// registerInputs adds the flags that bear on what is to be done.
func (d *deployFlags) registerInputs(cmd *cobra.Command) {
	flags := cmd.Flags()
	d.valueFlags.register(flags)
	d.registerRendering(flags)
	flags.BoolVar(&d.CreateNamespace, "create-namespace", false, "create the release's namespace if it does not exist")
	d.registerTakeOwnership(cmd)
	flags.BoolVar(&d.request.SkipRequires, "skip-requires", false, "do not install the releases that the package requires")
	d.registerForceReplace(cmd)
	rarely(flags, func(flags *pflag.FlagSet) {
		flags.BoolVar(&d.Lenient, "disable-openapi-validation", false, "let the API server drop an unknown field with a warning")
		flags.BoolVar(&d.switches.SubchartNotes, "render-subchart-notes", false, "add the notes of a chart's subcharts")
	})
}

func (d *deployFlags) registerUpgradeOnly(cmd *cobra.Command) {
	d.registerRecorded(cmd)
	d.registerDeleteData(cmd)
	cmd.Flags().BoolVar(&d.request.NewRevision, "new-revision", false, "make a revision and run the hooks even if nothing has changed")
	addSelectors(cmd.Flags(), &d.request.Regenerate, "regenerate", "generate new random values at these `paths` (repeatable)")
	addIgnore(cmd.Flags(), &d.Drift)
	d.registerPolicy(cmd.Flags())
	cmd.Flags().BoolVar(&d.request.ToManifests, "to-manifests", false,
		"let plain manifests replace a package, a chart or unrelated manifests")
}

func (d *deployFlags) register(cmd *cobra.Command) {
	d.registerInputs(cmd)
	d.runFlags.register(cmd)
	d.registerNoAtomic(cmd)
	d.HistoryMax = defaultHistory
	d.helm.register(cmd.Flags())
	rarely(cmd.Flags(), func(flags *pflag.FlagSet) {
		addLabels(flags, &d.Labels)
		flags.BoolVar(&d.hideNotes, "hide-notes", false, "do not print the release's notes")
		addAlways(flags, "hide-secret", "hull prints no Secret of a dry run; hull plan --show-secrets does")
	})
}

func (d *deployFlags) prepare(ctx context.Context, app *App, name, path string, options deploy.Options) (*cluster, deploy.Request, error) {
	request := d.request
	s, err := app.open(ctx, name, path, &d.valueFlags)
	if err == nil && s.nameless {
		err = usagef("%q cannot name a release, so give a name before the folder", s.Package().Name)
	}
	if err == nil {
		err = d.readPolicy(app, &options.Drift)
	}
	if err != nil {
		return nil, request, err
	}
	c, err := app.connectTo(s.env)
	if err != nil {
		return nil, request, err
	}
	request.Target = c.target(s.release)
	request.Source = s.Source
	request.Values = s.values
	request.Options = options
	return c, request, nil
}

func (d *deployFlags) run(app *App, cmd *cobra.Command, args []string) error {
	options, err := d.options()
	if err != nil {
		return err
	}
	name, path := releaseAndPackage(args)
	if d.generateName && name != "" {
		return usagef("--generate-name cannot go with a release's name")
	} else if d.generateName {
		name = generatedName(cmp.Or(path, "."))
	}
	c, request, err := d.prepare(cmd.Context(), app, name, path, options)
	if err != nil && request.Upgrade {
		return d.noteRefusal(cmd.Context(), app, name, path, err)
	} else if err != nil {
		return err
	}
	result, err := c.Deploy(cmd.Context(), request)
	if err != nil {
		return err
	}
	if d.hideNotes {
		result.Notes, result.NotesMasked = "", false
	}
	return app.printResult(result, d.output)
}

// noteRefusal tells the release of an upgrade that could not be read, where it is clear which release that is.
func (d *deployFlags) noteRefusal(ctx context.Context, app *App, name, path string, cause error) error {
	var env source.Environment
	src, err := app.finder.Open(ctx, app.packageAt(path))
	if err == nil {
		name = cmp.Or(name, src.ReleaseName())
		env, err = src.Environment(textOf(d.environment))
	}
	if name == "" || err != nil && d.environment != nil {
		return cause
	}
	c, err := app.connectTo(env)
	if err != nil {
		return cause
	}
	return c.NoteRefusal(ctx, c.target(name), d.Options, cause)
}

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
	cmd.Flags().BoolVar(&flags.reset, "reset-values", false, "forget the -f and --set values of a failed install")
	rarely(cmd.Flags(), func(rare *pflag.FlagSet) {
		rare.BoolVarP(&flags.generateName, "generate-name", "g", false, "name the release after the package and the time")
		addAlways(rare, "replace", "hull installs over a release that failed or was uninstalled")
	})
	app.registerVersion(cmd.Flags())
	return cmd
}
