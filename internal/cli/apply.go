package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/deploy"
)

func newApply(app *App) *cobra.Command {
	var flags runFlags
	var policy policyFlag
	var file string
	cmd := &cobra.Command{
		Use:   "apply --plan FILE",
		Short: "Apply a saved plan",
		Long: `Apply exactly what "hull plan --out" saved. This does not need the package. hull refuses the plan
if the cluster, the release's revision or what the plan would change is no longer the same.`,
		Example: `  # Save a plan, review it, and apply it.
  hull plan ./web --out web.plan
  hull apply --plan web.plan
  # Check that a saved plan still applies.
  hull apply --plan web.plan --dry-run`,
		Annotations: commonFlags("plan dry-run timeout no-wait no-atomic output kube-context"),
		Args:        arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := flags.options()
			if err != nil {
				return err
			}
			in, err := compare.Reader{Stdin: app.Stdin}.Read(file)
			if err != nil {
				return err
			}
			saved, err := deploy.DecodePlan(in.Name, in.Data)
			if err != nil {
				return err
			}
			if app.namespace != "" && app.namespace != saved.Namespace {
				return fmt.Errorf("the plan is for namespace %s, not %s", saved.Namespace, app.namespace)
			}
			if err := policy.readHealthRules(app); err != nil {
				return err
			}
			c, err := app.connect()
			if err != nil {
				return err
			}
			result, err := c.Apply(cmd.Context(), saved, options)
			if result == nil {
				return err
			}
			return errors.Join(app.printResult(result, flags.output), err)
		},
	}
	cmd.Flags().StringVar(&file, "plan", "", "the `file` that hull plan --out wrote")
	_ = cmd.MarkFlagRequired("plan")
	flags.register(cmd)
	flags.registerNoAtomic(cmd)
	flags.registerHistoryMax(cmd)
	policy.registerHealthPolicy(cmd.Flags())
	return cmd
}
