package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/outdated"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/stack"
	"hull.dev/hull/internal/sys/markup"
)

// outdatedFlags are those that hull outdated and hull stack outdated share.
type outdatedFlags struct {
	riskFlags
	findings findingFlags
	check    bool
	timeout  time.Duration
	output   report.Format
}

func (o *outdatedFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&o.check, "check", false, "plan each newest version with the release's values, and show its risks")
	o.registerRisks(flags)
	flags.BoolVar(&o.findings.detailedExitCode, "detailed-exitcode", false, "exit with 2 if a release is outdated")
	flags.BoolVar(&o.findings.noColor, "no-color", false, "never use colour")
	flags.DurationVar(&o.timeout, "timeout", 30*time.Second, "the `time` that a repository has for an index or an archive")
	addTableOutput(cmd, &o.output)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return o.validate(cmd) }
}

func (o *outdatedFlags) validate(cmd *cobra.Command) error {
	for _, name := range []string{"fail-if", "kube-version", "policy"} {
		if cmd.Flags().Changed(name) && !o.check {
			return usagef("--%s needs --check", name)
		}
	}
	if o.timeout <= 0 {
		return usagef("--timeout must be more than zero")
	}
	return nil
}

func newOutdated(app *App) *cobra.Command {
	var o outdatedFlags
	var scope scopeFlags
	var policy policyFlag
	var sources []string
	cmd := &cobra.Command{
		Use:   "outdated [RELEASE...]",
		Short: "List the releases with a newer version, and what it would break",
		Long: `List the releases, Helm's and hull's, for which a newer version exists. Where a record names no
source, hull looks for the very same chart in your repositories. This writes nothing to the cluster.`,
		Example: `  # See which upgrades are safe today.
  hull outdated -A --check
  # Name the source of a release that Helm installed from a registry.
  hull outdated --source web=oci://registry.example.com/team/web`,
		Annotations: commonFlags("all-namespaces namespace check source fail-if detailed-exitcode output"),
		RunE: func(cmd *cobra.Command, names []string) error {
			named, err := parseSources(sources)
			if err != nil {
				return err
			}
			if err := policy.readPolicy(app, &drift.Options{}); err != nil {
				return err
			}
			c, err := app.connect()
			if err != nil {
				return err
			}
			catalog := &outdated.Catalog{Finder: app.finder, Timeout: o.timeout}
			found, err := outdated.InCluster(cmd.Context(), *c.Deployer, catalog, outdated.Request{
				Namespace: scope.namespaceIn(c), Names: names, Sources: named, Check: o.check, Risks: o.riskOptions(app),
			})
			return o.finish(app, found, err)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&scope.allNamespaces, "all-namespaces", "A", false, "cover every release in the cluster")
	flags.StringArrayVar(&sources, "source", nil, "name a source: `RELEASE=ADDRESS`, with oci://..., REPO/NAME or a URL (repeatable)")
	policy.registerPolicy(flags)
	app.registerTransport(flags)
	app.trust.register(flags)
	o.register(cmd)
	return cmd
}

// parseSources reads the values of --source. Its errors quote no address, since one may hold a password.
func parseSources(flags []string) (map[string]string, error) {
	sources := map[string]string{}
	for _, text := range flags {
		name, address, _ := strings.Cut(text, "=")
		if anyTrue(name == "", address == "", strings.Contains(name, ":")) {
			return nil, usagef("--source takes RELEASE=ADDRESS or NAMESPACE/RELEASE=ADDRESS")
		}
		if sources[name] != "" {
			return nil, usagef("--source names the release %s twice", name)
		}
		sources[name] = address
	}
	return sources, nil
}

func (s *stackFlags) newOutdated(app *App) *cobra.Command {
	var o outdatedFlags
	cmd := s.command(app, &cobra.Command{
		Use:   "outdated",
		Short: "List the releases with a newer version, and what it would break",
		Long: `List the releases whose chart has a newer version than the helmfile pins or locks. This writes
nothing to the cluster, and runs none of the helmfile's hooks.`,
		Example: `  hull stack outdated -e production
  hull stack outdated -l tier=web --check --fail-if dead-value,destroy`,
		Annotations: commonFlags("file environment selector check fail-if detailed-exitcode output"),
	}, func(ctx context.Context, r *stack.Runner) error {
		r.Options.Risks = o.riskOptions(app)
		found, err := r.Outdated(ctx, o.check, o.timeout)
		return o.finish(app, found, err)
	})
	s.registerPolicy(cmd.Flags())
	o.register(cmd)
	return cmd
}

// finish prints a report, which may come with an error, and returns what sets the exit status.
func (o *outdatedFlags) finish(app *App, found *outdated.Report, err error) error {
	if found == nil {
		return err
	}
	if err := errors.Join(o.print(app, *found), err); err != nil {
		return err
	}
	return o.exitError(*found)
}

// exitError makes an incomplete report an error whatever the flags say, so that no script takes it for "up to date".
// --fail-if takes precedence over --detailed-exitcode.
func (o *outdatedFlags) exitError(found outdated.Report) error {
	if failed := found.Count(outdated.Failed); failed > 0 {
		return fmt.Errorf("the report is incomplete, since %s could not be looked up", markup.Count(failed, "release"))
	}
	if len(o.failIf) == 0 {
		return o.findings.exitError(comparison{differs: found.CountOutdated() > 0})
	}
	if unchecked := found.Count(outdated.Unchecked); unchecked > 0 {
		return fmt.Errorf("--fail-if cannot pass, since %s could not be checked", markup.Count(unchecked, "upgrade"))
	}
	var all risk.Report
	for _, r := range found.Releases {
		all.Add(r.Report)
	}
	if err := o.riskExitError(all); err != nil {
		return err
	}
	if refused := found.Count(outdated.Refused); refused > 0 {
		return fmt.Errorf("--fail-if cannot pass, since the server would refuse %s", markup.Count(refused, "upgrade"))
	}
	return nil
}
