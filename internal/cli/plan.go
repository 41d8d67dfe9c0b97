package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/sys/atomicfile"
	"hull.dev/hull/internal/web"
)

type planFlags struct {
	deployFlags
	findingFlags
	release, out string
}

func newPlan(app *App) *cobra.Command {
	var p planFlags
	cmd := &cobra.Command{
		Use:   "plan [RELEASE] [PACKAGE]",
		Short: "Show what an install or upgrade would do",
		Long: `Show what an install or upgrade would do, like "helm diff upgrade". This writes nothing to the
cluster. The plan has each field that would change, with the template and the value behind it. It
also names the pods that would restart, the edits that would be overwritten, and what the API
server would refuse.`,
		Example: `  # See what a new image would change.
  hull plan shop ./web --reuse-values --set image.tag=1.29
  # Print the plan for a pull request, and save it for "hull apply".
  hull plan shop ./web -f prod.yaml -o markdown --out web.plan`,
		Annotations: commonFlags("values set reuse-values version namespace out fail-if fail-on detailed-exitcode output"),
		Args:        arguments(0, 2),
		RunE:        func(cmd *cobra.Command, args []string) error { return p.run(app, cmd, args) },
	}
	flags := cmd.Flags()
	p.registerInputs(cmd)
	app.registerVersion(flags)
	p.registerUpgradeOnly(cmd)
	p.findingFlags.register(flags, app)
	p.registerRisks(flags)
	addSelectors(flags, &p.Drift.FailOn, "fail-on", failOnUsage)
	flags.StringVarP(&p.release, "release", "r", "", "the release's `name` (default the package's)")
	flags.StringVar(&p.out, "out", "", "save the plan in this `file`, for hull apply; it holds the release's secrets")
	addOutput(cmd, &p.output, report.Text, report.JSON, report.Markdown, report.HTML)
	return cmd
}

func (p *planFlags) run(app *App, cmd *cobra.Command, args []string) error {
	name, path, err := namedOnce(p.release, args)
	if err != nil {
		return err
	}
	c, request, err := p.prepare(cmd.Context(), app, name, path, p.Options)
	if err != nil {
		return err
	}
	planned, err := c.Plan(cmd.Context(), deploy.PlanRequest{Request: request, Save: p.out != ""})
	if errors.Is(err, deploy.ErrRequiredAbsent) {
		return fmt.Errorf("%w; install them first, or pass --skip-requires", err)
	}
	if err != nil {
		return err
	}
	if err := p.print(app, planned.Preview); err != nil {
		return err
	}
	if planned.Refusal != nil {
		return p.refusalError(app, planned.Refusal, planned.RefusedFor, planned.Report)
	}
	if planned.Saved != nil {
		if err := savePlan(p.out, planned.Saved); err != nil {
			return fmt.Errorf("save the plan: %w", err)
		}
		app.console.Note("Saved. Apply it with: " + c.Offer.Line("hull", "apply", "--plan", p.out))
	}
	found := comparison{differs: planned.Changed, hasFailOn: len(p.Drift.FailOn) > 0, matchesFailOn: planned.MatchesFailOn}
	return worstExit(p.riskExitError(planned.Report), p.exitError(found))
}

func (p *planFlags) print(app *App, preview plan.Preview) error {
	if p.output != report.HTML {
		return report.Plan(app.Stdout, preview, p.output, p.color(app))
	}
	var one plan.Stack
	one.Add(preview)
	return web.PlanFile(app.Stdout, one)
}

// savePlan replaces the file and does not write into it, because a plan holds secrets and the old file may be
// readable by others.
func savePlan(name string, saved interface{ Encode() ([]byte, error) }) error {
	data, err := saved.Encode()
	if err != nil {
		return err
	}
	return atomicfile.Write(name, data, 0o600)
}
