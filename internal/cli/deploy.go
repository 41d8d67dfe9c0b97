package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/source"
)

// deployFlags are the flags that install, upgrade and plan share.
type deployFlags struct {
	policyFlag
	valueFlags
	runFlags
	riskFlags
	request      deploy.Request
	generateName bool
}

// registerInputs adds the flags that affect what a change does. plan takes them too.
func (d *deployFlags) registerInputs(cmd *cobra.Command) {
	flags := cmd.Flags()
	d.valueFlags.register(flags)
	d.registerRendering(flags)
	flags.BoolVar(&d.CreateNamespace, "create-namespace", false, "create the release's namespace if it does not exist")
	d.registerTakeOwnership(cmd)
	flags.BoolVar(&d.request.SkipRequires, "skip-requires", false, "do not install the releases that the package requires")
	addForceReplace(cmd.Flags(), &d.ForceReplace)
	rarely(flags, func(flags *pflag.FlagSet) {
		flags.BoolVar(&d.Lenient, "disable-openapi-validation", false, "let the API server drop an unknown field with a warning")
		flags.BoolVar(&d.switches.SubchartNotes, "render-subchart-notes", false, "add the notes of a chart's subcharts")
	})
}

func (d *deployFlags) registerUpgradeOnly(cmd *cobra.Command) {
	d.registerRecorded(cmd)
	addDeleteData(cmd.Flags(), &d.DeleteData)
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

// prepare reads the package, the values and the policy, and connects to the cluster that they lead to.
func (d *deployFlags) prepare(ctx context.Context, app *App, name, path string, options deploy.Options) (*cluster, deploy.Request, error) {
	s, err := app.open(ctx, name, path, &d.valueFlags)
	if err != nil {
		return nil, deploy.Request{}, err
	}
	if s.nameless {
		return nil, deploy.Request{}, usagef("%q cannot name a release, so give a name before the folder", s.Package().Name)
	}
	if err := d.readPolicy(app, &options.Drift); err != nil {
		return nil, deploy.Request{}, err
	}
	c, err := app.connectTo(s.env)
	if err != nil {
		return nil, deploy.Request{}, err
	}
	request := d.request
	request.Target = c.target(s.release)
	request.Source = s.Source
	request.Values = s.values
	if path != "-" && !app.finder.Fetches(app.packageAt(path)) {
		request.Checkout = cmp.Or(path, ".")
	}
	request.Options = options
	request.Risks = d.riskOptions(app)
	return c, request, nil
}

// run serves both install and upgrade. The request says which of the two it may do.
func (d *deployFlags) run(app *App, cmd *cobra.Command, args []string) error {
	options, err := d.options()
	if err != nil {
		return err
	}
	name, path := releaseAndPackage(args)
	if d.generateName {
		if name != "" {
			return usagef("--generate-name cannot go with a release's name")
		}
		name = generatedName(cmp.Or(path, "."))
	}
	c, request, err := d.prepare(cmd.Context(), app, name, path, options)
	if err != nil && d.request.Upgrade {
		return d.recordRefusal(cmd.Context(), app, name, path, err)
	}
	if err != nil {
		return err
	}
	request.WarnOfDeadValues = true
	result, err := c.Deploy(cmd.Context(), request)
	if result == nil {
		return err
	}
	if d.hideNotes {
		result.Notes, result.NotesMasked = "", false
	}
	return errors.Join(app.printResult(result, d.output), err)
}

// recordRefusal notes in the release's record that an upgrade failed on its input, so that a rollback right
// after it does not go back too far. It writes nothing unless it is certain which release was meant.
// It returns the upgrade's error.
func (d *deployFlags) recordRefusal(ctx context.Context, app *App, name, path string, cause error) error {
	var env source.Environment
	src, err := app.finder.Open(ctx, app.packageAt(path))
	if err == nil {
		name = cmp.Or(name, src.ReleaseName())
		env, err = src.Environment(textOf(d.environment))
	}
	// An environment may name another cluster or namespace, so with --env the target depends on reading it.
	targetUnknown := err != nil && d.environment != nil
	if name == "" || targetUnknown {
		return cause
	}
	c, err := app.connectTo(env)
	if err != nil {
		return cause
	}
	return c.NoteRefusal(ctx, c.target(name), d.Options, cause)
}
