package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/sys/parallel"
)

type driftFlags struct {
	valueFlags
	findingFlags
	options drift.Options
	release string
	scopeFlags
	policyFlag
	auditFlag
	auditLogs auditLogs
	output    report.Format
}

func newDrift(app *App) *cobra.Command {
	var d driftFlags
	cmd := &cobra.Command{
		Use:   "drift [RELEASE] [PACKAGE]",
		Short: "Compare the package, the recorded state and the cluster",
		Long: `Show what was edited in the cluster, and what in the package is not applied yet. This only reads,
and works on Helm's releases too.

Given a package, hull compares three views: the package, the recorded state and what is running.
Given only a release's name, --all or -A, it compares the last two.`,
		Example: `  # Find edits in every release of the cluster, and who made them.
  hull drift -A -o wide
  # Compare the release web with its package too.
  hull drift web ./web
  # Exit with 2 if an image was changed.
  hull drift web --fail-on '*.image'`,
		Annotations: commonFlags("all-namespaces all everything values set ignore audit-log fail-on detailed-exitcode output namespace"),
		Args:        arguments(0, 2),
		RunE:        func(cmd *cobra.Command, args []string) error { return d.run(cmd.Context(), app, args) },
	}
	allowManyContexts(cmd)
	flags := cmd.Flags()
	d.valueFlags.register(flags)
	app.registerVersion(flags)
	d.registerRecorded(cmd)
	d.registerRendering(flags)
	d.findingFlags.register(flags, app)
	addSelectors(flags, &d.options.FailOn, "fail-on", failOnUsage)
	addDriftFlags(flags, &d.options)
	flags.StringVarP(&d.release, "release", "r", "", "the release's `name` (default the package's)")
	d.scopeFlags.register(flags)
	d.registerEverything(flags)
	d.registerPolicy(flags)
	d.registerAuditLog(flags)
	addOutput(cmd, &d.output, report.Text, report.Wide, report.Markdown, report.JSON, report.YAML, report.HTML, report.Values, report.Patch)
	cmd.Flag("output").Usage += "; values and patch print a file that keeps the edits"
	return cmd
}

func (d *driftFlags) run(ctx context.Context, app *App, args []string) (err error) {
	if err := d.readPolicy(app, &d.options); err != nil {
		return err
	}
	keepsEdits := d.output == report.Values || d.output == report.Patch
	switch {
	case d.everything && !d.many():
		return usagef("--everything goes with --all or -A")
	case keepsEdits && len(d.auditFiles) > 0:
		return usagef("-o %s names no people, so it takes no --audit-log", d.output)
	case keepsEdits:
		return d.printKeepFile(ctx, app, args)
	}
	if d.auditLogs, err = d.openAuditLogs(app); err != nil {
		return err
	}
	defer d.auditLogs.close()
	compare, err := d.comparer(ctx, app, args)
	if err != nil {
		return err
	}
	found, err := compareInEachContext(app, compare)
	if found == nil {
		return err
	}
	app.warnOfUnusedEntries(d.options.Policy, *found)
	if err := errors.Join(d.printDrift(app, *found, d.output), err); err != nil {
		return err
	}
	return d.driftExitError(*found, d.options)
}

// needsPackage reports whether a flag was given that makes sense only with a package.
func (d *driftFlags) needsPackage(app *App) bool { return d.given() || app.spec.Version != "" }

// compareFunc looks for drift in the one cluster that an App is set to.
type compareFunc func(*App) (*drift.Report, error)

// comparer reads the package and the values once, and returns the comparison to run in each cluster.
func (d *driftFlags) comparer(ctx context.Context, app *App, args []string) (compareFunc, error) {
	if d.many() {
		namesRelease := len(args) > 0 || d.release != ""
		if namesRelease || d.needsPackage(app) {
			return nil, usagef("--all and -A take no package, release or values")
		}
		return func(app *App) (*drift.Report, error) { return d.compareAll(ctx, app) }, nil
	}
	s, err := d.subject(ctx, app, args)
	if err != nil {
		return nil, err
	}
	return func(app *App) (*drift.Report, error) { return d.compareOne(ctx, app, s) }, nil
}

func (d *driftFlags) compareAll(ctx context.Context, app *App) (*drift.Report, error) {
	c, err := app.connect()
	if err != nil {
		return nil, err
	}
	found, incomplete := c.DriftAll(ctx, d.scopeIn(c), d.options)
	found, err = d.auditLogs.attribute(ctx, app, c, found)
	return found, errors.Join(incomplete, err)
}

func (d *driftFlags) compareOne(ctx context.Context, app *App, s *openedPackage) (*drift.Report, error) {
	c, request, err := d.request(app, s)
	if err != nil {
		return nil, err
	}
	found, err := c.Drift(ctx, request)
	if err != nil {
		return nil, err
	}
	return d.auditLogs.attribute(ctx, app, c, new(drift.NewReport(found)))
}

// compareInEachContext makes one report of several clusters. If one fails, the report names it and still covers the others.
func compareInEachContext(app *App, compare compareFunc) (*drift.Report, error) {
	if len(app.contexts) < 2 {
		return compare(app)
	}
	found := make([]*drift.Report, len(app.contexts))
	errs := make([]error, len(app.contexts))
	_ = parallel.Each(app.contexts, func(i int, context string) error {
		report, err := compare(app.inContext(context))
		found[i] = report
		if err != nil {
			errs[i] = fmt.Errorf("the context %s: %w", context, err)
		}
		return nil
	})
	var reports []drift.Report
	var unreachable []string
	for i, one := range found {
		if one == nil {
			unreachable = append(unreachable, errs[i].Error())
		} else {
			reports = append(reports, one.In(app.contexts[i]))
		}
	}
	return new(drift.Join(reports, unreachable)), errors.Join(errs...)
}

func (d *driftFlags) request(app *App, s *openedPackage) (*cluster, inspect.DriftRequest, error) {
	if s.Source == nil && d.needsPackage(app) {
		return nil, inspect.DriftRequest{}, usagef("values need a package, and only the release %s was named", s.release)
	}
	c, err := app.connectTo(s.env)
	if err != nil {
		return nil, inspect.DriftRequest{}, err
	}
	return c, inspect.DriftRequest{Target: c.target(s.release), Source: s.Source, Values: s.values, Options: d.options}, nil
}

// subject returns what to compare. It has no Source if the command line names only a release.
func (d *driftFlags) subject(ctx context.Context, app *App, args []string) (*openedPackage, error) {
	name, path, err := namedOnce(d.release, args)
	if err != nil {
		return nil, err
	}
	if name == "" && app.isReleaseName(path) {
		return &openedPackage{release: path}, nil
	}
	s, err := app.open(ctx, name, path, &d.valueFlags)
	// With -r alone, the working directory is used if it is a package, but it need not be one.
	onlyReleaseFlag := len(args) == 0 && d.release != ""
	if onlyReleaseFlag && errors.Is(err, load.ErrNotPackage) {
		return &openedPackage{release: d.release}, nil
	}
	return s, err
}

// isReleaseName reports whether a lone argument names a release, and not a package. A path that exists wins.
func (app *App) isReleaseName(argument string) bool {
	if _, err := os.Stat(cmp.Or(argument, ".")); err == nil {
		return false
	}
	return app.spec.Repository == "" && release.CheckName(argument) == nil
}
