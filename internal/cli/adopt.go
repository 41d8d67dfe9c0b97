package cli

import (
	"github.com/spf13/cobra"

	"hull.dev/hull/internal/deploy"
)

func newAdopt(app *App) *cobra.Command {
	var flags runFlags
	var undo, dryRun bool
	cmd := &cobra.Command{
		Use:   "adopt RELEASE",
		Short: "Take a release over from Helm",
		Long: `Make one of Helm's releases hull's, in place, with its values and history. Only
the marks of its objects change, so nothing restarts. Helm's records are kept,
but hidden from Helm.`,
		Example: `  hull adopt ingress -n ingress --dry-run
  hull adopt ingress -n ingress --undo`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.LockTimeout < 0 {
				return usagef("--lock-timeout cannot be negative")
			}
			c, err := app.connect()
			if err != nil {
				return err
			}
			if dryRun {
				flags.DryRun = deploy.ServerDryRun
			}
			workflow := c.Adopt
			if undo {
				workflow = c.UndoAdoption
			}
			result, err := workflow(cmd.Context(), c.target(args[0]), flags.Options)
			if err != nil {
				return err
			}
			return app.printResult(result, flags.output)
		},
	}
	cmd.Flags().BoolVar(&undo, "undo", false, "give the release back to Helm, if hull has made no revision of it")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check everything, and write nothing")
	flags.registerLockTimeout(cmd)
	addTableOutput(cmd, &flags.output)
	return cmd
}
