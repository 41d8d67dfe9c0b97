package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/pack"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/report"
)

type driftFlags struct {
	valueFlags
	findingFlags
	options            drift.Options
	release            string
	all, allNamespaces bool
	output             report.Format
}

func newDrift(app *App) *cobra.Command {
	var d driftFlags
	cmd := &cobra.Command{
		Use:   "drift [PACKAGE | RELEASE]",
		Short: "Compare the package, the recorded state and the cluster",
		Long: `Show what has not been applied yet, and what was changed behind your back. This only reads.

Given a package, it compares three views. Given only a release's name, or --all,
it compares the recorded state with what is running.`,
		Example: `  hull drift ./web
  hull drift -A -o wide
  hull drift web --fail-on '*.image'`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			find := d.findOne
			if d.all || d.allNamespaces {
				find = d.findAll
			}
			found, err := find(cmd.Context(), app, args)
			if found == nil {
				return err
			}
			if err := errors.Join(report.Drift(app.Stdout, found, d.output, d.color(app.Stdout)), err); err != nil {
				return err
			}
			return d.judge(found)
		},
	}
	flags := cmd.Flags()
	d.valueFlags.register(flags)
	app.registerVersion(flags)
	d.registerRecorded(cmd)
	d.registerPostRenderer(flags)
	d.findingFlags.register(flags, &d.options.ShowSecrets)
	addSelectors(flags, &d.options.FailOn, "fail-on", failOnUsage)
	addDriftFlags(flags, &d.options)
	flags.StringVarP(&d.release, "release", "r", "", "the release's `name` (default the package's)")
	flags.BoolVar(&d.all, "all", false, "every release of the namespace")
	flags.BoolVarP(&d.allNamespaces, "all-namespaces", "A", false, "every release of the cluster")
	addOutput(cmd, &d.output, report.Text, report.Wide, report.Markdown, report.JSON, report.YAML)
	return cmd
}

func (d *driftFlags) findAll(ctx context.Context, app *App, args []string) ([]drift.Release, error) {
	if len(args) > 0 || d.release != "" || d.given() || app.version != "" {
		return nil, usagef("--all and -A take no package, release or values")
	}
	c, err := app.connect()
	if err != nil {
		return nil, err
	}
	if d.allNamespaces {
		c.namespace = ""
	}
	return c.DriftAll(ctx, c.namespace, d.options)
}

func (d *driftFlags) findOne(ctx context.Context, app *App, args []string) ([]drift.Release, error) {
	s, err := d.subject(ctx, app, args)
	if err != nil {
		return nil, err
	}
	if s.Source == nil && (d.given() || app.version != "") {
		return nil, usagef("values need a package, and only the release %s was named", s.release)
	}
	c, err := app.connectTo(s.env)
	if err != nil {
		return nil, err
	}
	found, err := c.Drift(ctx, deploy.DriftRequest{Target: c.target(s.release), Source: s.Source, Values: s.values, Options: d.options})
	if err != nil {
		return nil, err
	}
	return []drift.Release{found}, nil
}

// subject has no Source where the command line names only a release.
func (d *driftFlags) subject(ctx context.Context, app *App, args []string) (*subject, error) {
	_, path := releaseAndPackage(args)
	if _, err := os.Stat(path); err != nil && d.release == "" && release.CheckName(path) == nil {
		return &subject{release: path}, nil
	}
	s, err := app.open(ctx, d.release, path, &d.valueFlags)
	if errors.Is(err, pack.ErrNotPackage) && len(args) == 0 && d.release != "" {
		return &subject{release: d.release}, nil
	}
	return s, err
}

func (d *driftFlags) judge(found []drift.Release) error {
	total, gated := drift.Total(found), slices.ContainsFunc(found, func(r drift.Release) bool { return r.Gated })
	if total.Unknown > 0 {
		return fmt.Errorf("%d object(s) could not be read, so the report is incomplete", total.Unknown)
	}
	return d.verdict(total.Any(), len(d.options.FailOn) > 0, gated)
}
