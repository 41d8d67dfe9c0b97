package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/stack"
	"hull.dev/hull/internal/web"
)

func (s *stackFlags) registerReport(app *App, cmd *cobra.Command, findings *findingFlags) {
	findings.register(cmd.Flags(), app)
	addSelectors(cmd.Flags(), &s.options.Drift.FailOn, "fail-on", failOnUsage)
	s.registerPolicy(cmd.Flags())
}

func (s *stackFlags) newPlan(app *App) *cobra.Command {
	var findings findingFlags
	var risks riskFlags
	var output report.Format
	var out string
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what \"hull stack apply\" would do",
		Example: `  hull stack plan -e production
  # Write a comment for a pull request whose helmfile you do not trust.
  hull stack plan -e production -o markdown --untrusted >comment.md
  # Save the plan for "hull stack apply --plan".
  hull stack plan -e production --out stack.plan`,
		Annotations: commonFlags("file environment selector untrusted out fail-if fail-on detailed-exitcode output"),
	}
	s.command(app, cmd, func(ctx context.Context, r *stack.Runner) error {
		if out != "" && s.untrusted {
			return usagef("--out cannot go with --untrusted, since a plan with stand-ins for its secrets must not be applied")
		}
		r.Options.Risks = risks.riskOptions(app)
		planned, saved, err := r.Plan(ctx, out != "")
		if planned == nil {
			return err
		}
		// If only some releases failed, the plan of the others comes before the error.
		if err != nil && len(planned.Releases) == 0 {
			return err
		}
		var writeErr error
		if output == report.HTML {
			writeErr = web.PlanFile(app.Stdout, *planned)
		} else {
			writeErr = report.StackPlan(app.Stdout, *planned, output, findings.color(app))
		}
		var all risk.Report
		for _, one := range planned.Releases {
			all.Add(one.Report)
		}
		if refused, ok := errors.AsType[*stack.RefusedError](err); ok && writeErr == nil {
			return risks.refusalError(app, err, refused.Causes, all)
		}
		if err := errors.Join(writeErr, err); err != nil {
			return err
		}
		if saved != nil {
			if err := s.writePlan(out, saved, cmd.Flags()); err != nil {
				return fmt.Errorf("save the plan: %w", err)
			}
			app.console.Note("Saved. Apply it with: " + s.applyLine(app, *planned, out))
		}
		return worstExit(risks.riskExitError(all), findings.exitError(comparison{
			differs: planned.Changed || len(planned.Left) > 0, undecided: planned.Undecided(),
			hasFailOn: len(r.Options.Drift.FailOn) > 0, matchesFailOn: planned.MatchesFailOn,
		}))
	})
	cmd.Aliases = []string{"diff"}
	s.registerReport(app, cmd, &findings)
	risks.registerRisks(cmd.Flags())
	s.registerName(cmd)
	addForceReplace(cmd.Flags(), &s.options.ForceReplace)
	addDeleteData(cmd.Flags(), &s.options.DeleteData)
	cmd.Flags().StringVar(&out, "out", "", "save the plan in this `file`, for hull stack apply; it holds the releases' secrets")
	addIgnore(cmd.Flags(), &s.options.Drift)
	addOutput(cmd, &output, report.Text, report.JSON, report.Markdown, report.HTML)
	return cmd
}

func (s *stackFlags) newDrift(app *App) *cobra.Command {
	var findings findingFlags
	var output report.Format
	cmd := s.command(app, &cobra.Command{
		Use:   "drift",
		Short: "Compare the helmfile, the recorded states and the cluster",
		Long: `Show what was edited in the cluster, and what in the helmfile is not applied yet. This writes
nothing to the cluster, and works on the releases that helmfile installed.`,
		Example: `  hull stack drift -e production
  hull stack drift -l tier=web -o wide --detailed-exitcode`,
		Annotations: commonFlags("file environment selector ignore fail-on detailed-exitcode output"),
	}, func(ctx context.Context, r *stack.Runner) error {
		found, err := r.Drift(ctx)
		if found == nil {
			return err
		}
		// If only some releases failed, the report of the others comes before the error.
		if err != nil && len(found.Releases) == 0 {
			return err
		}
		app.warnOfUnusedEntries(r.Options.Drift.Policy, *found)
		if err := errors.Join(findings.printDrift(app, *found, output), err); err != nil {
			return err
		}
		return findings.driftExitError(*found, r.Options.Drift)
	})
	s.registerReport(app, cmd, &findings)
	addDriftFlags(cmd.Flags(), &s.options.Drift)
	addOutput(cmd, &output, report.Text, report.Wide, report.Markdown, report.JSON, report.YAML, report.HTML)
	return cmd
}
