package cli

import (
	"github.com/spf13/cobra"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/release"
)

func newUninstall(app *App) *cobra.Command {
	var flags runFlags
	var keepHistory, ignoreNotFound bool
	cmd := &cobra.Command{
		Use:     "uninstall RELEASE",
		Aliases: []string{"delete"},
		Short:   "Delete a release",
		Long:    "Delete a release's objects and its record. CRDs, Namespaces and PersistentVolumeClaims stay, and are listed.",
		Example: `  hull uninstall web
  hull uninstall db --delete-data`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := flags.options()
			if err != nil {
				return err
			}
			if options.Description != "" && !keepHistory {
				app.console.Warn("--description is recorded only with --keep-history")
			}
			if options.WaitForJobs {
				app.console.Warn("--wait-for-jobs changes nothing here: an uninstall's only Jobs are hooks, which are always waited for")
			}
			c, err := app.connect()
			if err != nil {
				return err
			}
			result, err := c.Uninstall(cmd.Context(), c.target(args[0]), keepHistory, options)
			if ignoreNotFound && is[*deploy.NotFoundError](err) {
				result = &deploy.Result{Name: args[0], Namespace: c.namespace, Action: release.Uninstall, DryRun: options.DryRun != "", Objects: []deploy.Fate{}}
			} else if err != nil {
				return err
			}
			return app.printResult(result, flags.output)
		},
	}
	flags.register(cmd)
	flags.registerDeleteData(cmd)
	cmd.Flags().BoolVar(&keepHistory, "keep-history", false, "keep the record, so that a rollback can bring the release back")
	cmd.Flags().BoolVar(&ignoreNotFound, "ignore-not-found", false, "succeed if there is no such release")
	return cmd
}
