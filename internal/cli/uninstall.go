package cli

import (
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

func newUninstall(app *App) *cobra.Command {
	var flags runFlags
	var ignoreNotFound bool
	cmd := &cobra.Command{
		Use:     "uninstall RELEASE...",
		Aliases: []string{"delete", "del", "un"},
		Short:   "Delete a release",
		Long: `Delete a release's objects and its record.

Unlike Helm, hull keeps what holds data: PVCs with their volumes and Secrets, CRDs and Namespaces.
It lists what it keeps. Pass --delete-data to delete the data too.`,
		Example: `  # See what would be deleted, and what kept.
  hull uninstall db --dry-run
  # Delete the release with its data.
  hull uninstall db --delete-data`,
		Annotations: commonFlags("namespace dry-run delete-data keep-history ignore-not-found timeout no-wait"),
		Args:        arguments(1, anyNumber),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := flags.options()
			if err != nil {
				return err
			}
			if options.Description != "" && !options.KeepHistory {
				return usagef("--description needs --keep-history, or there is no record to hold it")
			}
			c, err := app.connect()
			if err != nil {
				return err
			}
			for _, name := range args {
				result, err := c.Uninstall(cmd.Context(), c.target(name), options)
				if ignoreNotFound && is[*inspect.NotFoundError](err) {
					result = &deploy.Result{
						Name: name, Namespace: c.namespace, Action: release.Uninstall, DryRun: options.DryRun != "", Objects: []deploy.ObjectResult{},
					}
				} else if err != nil {
					return err
				}
				if err := app.printResult(result, flags.output); err != nil {
					return err
				}
			}
			return nil
		},
	}
	flags.registerWaits(cmd)
	flags.registerHooks(cmd)
	flags.registerDeleteData(cmd)
	flags.registerAdopt(cmd)
	cmd.Flags().Var(spelt[metav1.DeletionPropagation]{&flags.Cascade, map[string]metav1.DeletionPropagation{
		"background": metav1.DeletePropagationBackground, "foreground": metav1.DeletePropagationForeground,
		"orphan": metav1.DeletePropagationOrphan,
	}}, "cascade", "the `policy` for dependents, such as Pods: background (the default), foreground or orphan")
	cmd.Flags().BoolVar(&flags.KeepHistory, "keep-history", false, "keep the record, so that a rollback can bring the release back")
	cmd.Flags().BoolVar(&ignoreNotFound, "ignore-not-found", false, "succeed if there is no such release")
	return cmd
}
