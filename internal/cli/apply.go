package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/deploy"
)

func newApply(app *App) *cobra.Command {
	var flags runFlags
	var file string
	cmd := &cobra.Command{
		Use:   "apply --plan FILE",
		Short: "Apply a saved plan",
		Long: "Apply exactly what hull plan --out saved, without the package. " +
			"A plan is refused if the cluster, the revision or what it would change is no longer the same.",
		Example: `  hull plan ./web --out web.plan
  hull apply --plan web.plan`,
		Args: arguments(0, 0),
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
			c, err := app.connect()
			if err != nil {
				return err
			}
			result, err := c.Apply(cmd.Context(), saved, options)
			if err != nil {
				return err
			}
			return app.printResult(result, flags.output)
		},
	}
	cmd.Flags().StringVar(&file, "plan", "", "the `file` that hull plan --out wrote")
	_ = cmd.MarkFlagRequired("plan")
	flags.register(cmd)
	flags.registerNoAtomic(cmd)
	flags.registerHistoryMax(cmd)
	return cmd
}
