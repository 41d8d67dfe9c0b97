package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/report"
)

type reconcileFlags struct {
	runFlags
	scopeFlags
	policyFlag
}

func newReconcile(app *App) *cobra.Command {
	var r reconcileFlags
	cmd := &cobra.Command{
		Use:   "reconcile [RELEASE]",
		Short: "Undo drift, by putting the recorded state back",
		Long: `Undo drift: put the recorded state back on the objects that were edited or deleted. This makes no
revision and runs no hook.

A pod that was edited, or that still holds an older value of a ConfigMap or a Secret, is left as
it is, and its workload is named. --restart rolls those workloads.

With --all or -A, a release writes only in its own namespace. An object that kubectl or Argo CD
applied is changed only if --only names it.`,
		Example: `  # Undo every edit of one release.
  hull reconcile web
  # Undo one field.
  hull reconcile web --only Deployment/web:spec.replicas
  # Also replace the pods that still run an edited setting.
  hull reconcile web --restart
  # See what would be undone in the whole cluster.
  hull reconcile -A --dry-run`,
		Annotations: commonFlags("dry-run restart only ignore strict all all-namespaces namespace"),
		Args:        arguments(0, 1),
		RunE:        func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), app, args) },
	}
	flags := cmd.Flags()
	r.registerWaits(cmd)
	addDriftFlags(flags, &r.Drift)
	addSelectors(flags, &r.Drift.Only, "only", "undo only these `objects`: Kind/name or Kind/name:path (repeatable)")
	flags.BoolVar(&r.Restart, "restart", false, "roll the workloads whose pods were edited, or hold an older value")
	r.scopeFlags.register(flags)
	r.registerEverything(flags)
	r.registerPolicy(flags)
	return cmd
}

func (r *reconcileFlags) run(ctx context.Context, app *App, args []string) error {
	selectsObjects := r.many() || len(r.Drift.Only) > 0
	widensScope := r.many() || r.everything
	switch {
	case len(args) == 0 && !selectsObjects:
		return usagef("an argument is missing: name a release, or pass --all, -A or --only")
	case len(args) == 1 && widensScope:
		return usagef("--all, -A and --everything take no release")
	}
	if err := r.readPolicy(app, &r.Drift); err != nil {
		return err
	}
	options, err := r.options()
	if err != nil {
		return err
	}
	c, err := app.connect()
	if err != nil {
		return err
	}
	if len(args) == 0 {
		if len(r.Drift.Only) > 0 { // --only may name an object that is in no release.
			r.everything = true
		}
		all, err := c.ReconcileAll(ctx, r.scopeIn(c), options)
		if all == nil {
			return err
		}
		return errors.Join(r.report(app, c.Offer, all), err)
	}
	result, err := c.Reconcile(ctx, c.target(args[0]), options)
	if result == nil {
		return err
	}
	app.notePodsUnchecked(result.PodsUnchecked)
	return errors.Join(app.printResult(result, r.output), err)
}

// report prints the outcome of reconciling many releases, and returns all their errors.
func (r *reconcileFlags) report(app *App, target offer.Target, all []deploy.Reconciliation) error {
	results := []*deploy.Result{}
	var failures []error
	for _, one := range all {
		results = append(results, one.Results...)
		if one.Err != nil {
			failures = append(failures, fmt.Errorf("reconcile %s in namespace %s: %w", one.Name, one.Namespace, one.Err))
		}
		if len(one.Left) > 0 {
			app.console.Warn(r.leftAlone(target, one))
		}
		if len(one.NeedSync) > 0 {
			const text = "%s: no state is on record for %s, so only %s can undo the drift"
			app.console.Warn(fmt.Sprintf(text, groupName(one), refNames(one.NeedSync), one.Tool.Title))
		}
	}
	if r.output != report.Table {
		return errors.Join(append(failures, report.Data(app.Stdout, r.output, results))...)
	}
	for _, result := range results {
		failures = append(failures, app.say("%s in namespace %s:", result.Name, result.Namespace))
		failures = append(failures, app.printResult(result, r.output))
	}
	if len(all) == 0 {
		failures = append(failures, app.say("No drift to reconcile."))
	}
	return errors.Join(failures...)
}

// leftAlone says which of a release's drifted objects were not written to, and how to have them written.
func (r *reconcileFlags) leftAlone(target offer.Target, one deploy.Reconciliation) string {
	names := refNames(one.Left)
	if one.Tool.Recordless {
		return fmt.Sprintf("%s: %s applied %s; to undo the drift of one, name it with --only", groupName(one), one.Tool.Title, names)
	}
	words := slices.Concat([]string{"reconcile", one.Name}, r.RepeatFlags(), offer.Switch("--restart", r.Restart))
	return fmt.Sprintf("skipped %s, outside the release's namespace; if you trust its record, run: %s",
		names, target.In(one.Namespace).Line("hull", words...))
}

func groupName(one deploy.Reconciliation) string {
	if one.Namespace == "" {
		return one.Name
	}
	return one.Name + " in namespace " + one.Namespace
}

func refNames(refs []object.Ref) string {
	var names []string
	for _, ref := range refs {
		names = append(names, ref.String())
	}
	return strings.Join(names, ", ")
}
