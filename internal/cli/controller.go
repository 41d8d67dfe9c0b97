package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/controller"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/registry"
)

func newController(app *App) *cobra.Command {
	cmd := newGroup("controller", "Run the operator that turns HullRelease objects into releases",
		"  hull controller install-crd\n  hull controller run --package-root ./packages")
	cmd.AddCommand(newControllerRun(app), newControllerCRD(app), newControllerInstallCRD(app))
	return cmd
}

func newControllerCRD(app *App) *cobra.Command {
	return &cobra.Command{
		Use:   "crd",
		Short: "Print the HullRelease CRD",
		Example: `  hull controller crd >crd.yaml
  hull controller crd | kubectl apply --server-side -f -`,
		Args: arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			_, err := io.WriteString(app.Stdout, hullv1.CRD())
			return err
		},
	}
}

func newControllerInstallCRD(app *App) *cobra.Command {
	return &cobra.Command{
		Use:   "install-crd",
		Short: "Apply the HullRelease CRD, and wait until it is served",
		Example: `  hull controller install-crd
  hull controller install-crd --kube-context staging`,
		Annotations: commonFlags("kube-context"),
		Args:        arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := app.connect()
			if err != nil {
				return err
			}
			if err := controller.InstallCRD(cmd.Context(), c.Client); err != nil {
				return err
			}
			_, err = fmt.Fprintln(app.Stdout, "The cluster serves HullRelease objects.")
			return err
		},
	}
}

func newControllerRun(app *App) *cobra.Command {
	var options controller.Options
	var allowed []string
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the controller in the foreground",
		Long: `Install and upgrade the release of each HullRelease, and watch it for drift.

The controller prints nothing while all is well; --debug describes each check. Ctrl-C or SIGTERM
stops it, and uninstalls nothing. With --leader-elect, its Lease is in --watch-namespace, or else
in the namespace of -n.`,
		Example: `  # Serve one namespace, with packages from a local directory.
  hull controller run --package-root ./packages --watch-namespace apps
  # Run as one of several replicas, with packages from a registry.
  hull controller run --leader-elect --allow-source oci://registry.example.com/charts`,
		Annotations: commonFlags("package-root allow-source watch-namespace interval default-service-account leader-elect"),
		Args:        arguments(0, 0),
		RunE:        func(cmd *cobra.Command, _ []string) error { return runController(cmd.Context(), app, options, allowed) },
	}
	flags := cmd.Flags()
	flags.DurationVar(&options.Interval, "interval", 30*time.Second, "how often to check every HullRelease")
	flags.StringVar(&options.PackageRoot, "package-root", "/var/lib/hull/packages", "read local packages only from this `directory`")
	flags.StringVar(&options.WatchNamespace, "watch-namespace", "", "serve only this `namespace` (default all)")
	flags.StringVarP(&options.Selector, "selector", "l", "", "serve only the HullReleases with these `labels`, under a Lease of their own")
	flags.StringSliceVar(&allowed, "allow-source", nil, "allow packages whose address has this `prefix` (repeatable)")
	flags.DurationVar(&options.SourceInterval, "source-interval", time.Minute, "how often to ask a remote source for a new version")
	app.registerTransport(flags)
	app.trust.register(flags)
	flags.BoolVar(&options.FollowPackages, "follow-packages", false, "upgrade when a package changes on disk")
	flags.StringVar(&options.DefaultServiceAccount, "default-service-account", "",
		"the `account` to impersonate where a HullRelease names none")
	flags.BoolVar(&options.AllowClusterScope, "allow-cluster-scope", false,
		"let a release that impersonates no account write outside its namespace")
	addNoLogs(flags, &options.NoLogs)
	flags.IntVar(&options.Concurrency, "concurrency", 8, "how many releases to work on at once, not counting those that wait")
	flags.BoolVar(&options.LeaderElect, "leader-elect", false, "work only while holding a Lease, so that several replicas can run")
	flags.StringVar(&options.MetricsAddress, "metrics-bind-address", "", "serve /metrics at this `address`")
	flags.StringVar(&options.ProbeAddress, "health-probe-bind-address", "", "serve /healthz and /readyz at this `address`")
	return cmd
}

func runController(ctx context.Context, app *App, options controller.Options, allowedSources []string) (err error) {
	if min(options.Interval, options.SourceInterval) <= 0 || options.Concurrency <= 0 {
		return usagef("--interval, --source-interval and --concurrency must be above zero")
	}
	if options.AllowedSources, err = registry.ParsePrefixes(allowedSources); err != nil {
		return usagef("--allow-source: %v", err)
	}
	if app.namespace != "" && !options.LeaderElect {
		app.console.Warn("-n only says where the Lease of --leader-elect is kept; --watch-namespace limits what is served")
	}
	c, err := app.connect()
	if err != nil {
		return err
	}
	// The controller gets a configuration of its own, because under --debug that of c prints every request.
	config, _, err := app.config(source.Environment{})
	if err != nil {
		return err
	}

	options.PlainHTTP = app.finder.PlainHTTP
	options.TLS = app.finder.TLS
	options.Trust = app.finder.Trust
	options.LeaderNamespace = c.namespace
	options.Lease = c.Lease
	options.Warn = func(line string) { app.console.print("[WARN] " + document.Printable(line)) }
	options.Debug = func(line string) {
		if app.debug {
			app.console.print("[DEBUG] " + document.Printable(line))
		}
	}
	return controller.Run(ctx, config, options)
}
