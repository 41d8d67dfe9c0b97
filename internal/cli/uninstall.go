package cli

import (
	"context"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

type uninstallFlags struct {
	runFlags
	policyFlag
	ignoreNotFound bool
}

// cascades has the words that --cascade takes.
var cascades = map[string]metav1.DeletionPropagation{
	"background": metav1.DeletePropagationBackground,
	"foreground": metav1.DeletePropagationForeground,
	"orphan":     metav1.DeletePropagationOrphan,
}

func newUninstall(app *App) *cobra.Command {
	var u uninstallFlags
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
		RunE:        func(cmd *cobra.Command, names []string) error { return u.run(cmd.Context(), app, names) },
	}
	u.registerWaits(cmd)
	u.registerHooks(cmd)
	addDeleteData(cmd.Flags(), &u.DeleteData)
	u.registerAdopt(cmd)
	u.registerHealthPolicy(cmd.Flags())
	cmd.Flags().Var(mapped[metav1.DeletionPropagation]{&u.Cascade, cascades}, "cascade",
		"the `policy` for dependents, such as Pods: background (the default), foreground or orphan")
	cmd.Flags().BoolVar(&u.KeepHistory, "keep-history", false, "keep the record, so that a rollback can bring the release back")
	cmd.Flags().BoolVar(&u.ignoreNotFound, "ignore-not-found", false, "succeed if there is no such release")
	return cmd
}

// run uninstalls the releases in order, and stops at the first failure.
func (u *uninstallFlags) run(ctx context.Context, app *App, names []string) error {
	options, err := u.options()
	if err != nil {
		return err
	}
	if options.Description != "" && !options.KeepHistory {
		return usagef("--description needs --keep-history, or there is no record to hold it")
	}
	if err := u.readHealthRules(app); err != nil {
		return err
	}
	c, err := app.connect()
	if err != nil {
		return err
	}
	for _, name := range names {
		result, err := c.Uninstall(ctx, c.target(name), options)
		if u.ignoreNotFound && is[*inspect.NotFoundError](err) {
			result = &deploy.Result{
				Name: name, Namespace: c.namespace, Action: release.Uninstall,
				DryRun: options.DryRun != "", Objects: []deploy.ObjectResult{},
			}
		} else if err != nil {
			return err
		}
		if err := app.printResult(result, u.output); err != nil {
			return err
		}
	}
	return nil
}
