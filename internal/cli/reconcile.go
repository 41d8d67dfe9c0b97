package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func newReconcile(app *App) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "reconcile RELEASE",
		Short: "Undo drift",
		Long:  "Put the recorded state back, writing only to objects that drifted or are missing. This makes no revision and runs no hook.",
		Example: `  hull reconcile web
  hull reconcile web --strict --dry-run`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := flags.options()
			if err != nil {
				return err
			}
			c, err := app.connect()
			if err != nil {
				return err
			}
			result, err := c.Reconcile(cmd.Context(), c.target(args[0]), options)
			if result == nil {
				return err
			}
			return errors.Join(app.printResult(result, flags.output), err)
		},
	}
	flags.registerWaits(cmd)
	addDriftFlags(cmd.Flags(), &flags.Drift)
	return cmd
}
