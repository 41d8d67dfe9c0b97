package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"
)

func newRollback(app *App) *cobra.Command {
	var flags runFlags
	var policy policyFlag
	cmd := &cobra.Command{
		Use:   "rollback RELEASE [REVISION]",
		Short: "Go back to an earlier revision",
		Long: `Make a new revision with the content of an earlier one, and wait until it is ready. REVISION
defaults to the last good one. "hull history" lists them.`,
		Example: `  # Go back to the last good revision.
  hull rollback web
  # See what going back to revision 3 would change.
  hull rollback web 3 --dry-run`,
		Annotations: commonFlags("namespace dry-run timeout no-wait no-hooks adopt"),
		Args:        arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := flags.options()
			if err != nil {
				return err
			}
			if err := policy.readPolicy(app, &options.Drift); err != nil {
				return err
			}
			revision := 0 // Zero asks for the last good one.
			if len(args) == 2 {
				if revision, err = strconv.Atoi(args[1]); err != nil {
					return usagef("%q is not the number of a revision", args[1])
				}
			}
			c, err := app.connect()
			if err != nil {
				return err
			}
			result, err := c.Rollback(cmd.Context(), c.target(args[0]), revision, options)
			if result == nil {
				return err
			}
			return errors.Join(app.printResult(result, flags.output), err)
		},
	}
	flags.register(cmd)
	flags.registerNoAtomic(cmd)
	flags.registerHistoryMax(cmd)
	addDeleteData(cmd.Flags(), &flags.DeleteData)
	addForceReplace(cmd.Flags(), &flags.ForceReplace)
	flags.registerAdopt(cmd)
	flags.registerTakeOwnership(cmd)
	addIgnore(cmd.Flags(), &flags.Drift)
	policy.registerPolicy(cmd.Flags())
	flags.helm.register(cmd.Flags())
	return cmd
}
