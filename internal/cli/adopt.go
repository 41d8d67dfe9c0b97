package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/offer"
)

type adoptFlags struct {
	runFlags
	scopeFlags
	undo, dryRun bool
}

func newAdopt(app *App) *cobra.Command {
	var a adoptFlags
	cmd := &cobra.Command{
		Use:   "adopt RELEASE",
		Short: "Take a release over from Helm, or give it back",
		Long: `Make hull the manager of a Helm release, with its values and history. Only the labels and
annotations that say who owns its objects change, so nothing restarts. Helm's records are kept,
but hidden from Helm until you pass --undo.`,
		Example: `  # Check that the release can be adopted, and then adopt it.
  hull adopt ingress -n ingress --dry-run
  hull adopt ingress -n ingress
  # Give it back to Helm.
  hull adopt ingress -n ingress --undo
  # Give every release of a namespace back.
  hull adopt --undo --all -n ingress`,
		Annotations: commonFlags("dry-run undo all all-namespaces released take-ownership namespace"),
		Args:        arguments(0, 1),
		RunE:        func(cmd *cobra.Command, args []string) error { return a.run(cmd.Context(), app, args) },
	}
	cmd.Flags().BoolVar(&a.undo, "undo", false, "give the release back to Helm, with all its revisions")
	cmd.Flags().BoolVar(&a.dryRun, "dry-run", false, "check everything, and write nothing")
	cmd.Flags().BoolVar(&a.Released, "released", false, "confirm that Flux, Fleet, k3s or Terraform no longer manages it")
	cmd.Flags().BoolVar(&a.TakeOwnership, "take-ownership", false, "adopt it even though Argo CD or Flux has applied its objects since")
	a.scopeFlags.register(cmd.Flags())
	a.registerLockTimeout(cmd)
	addTableOutput(cmd, &a.output)
	return cmd
}

func (a *adoptFlags) validate(args []string) error {
	const oneOrMany = "name one release, or pass --all or -A"
	hasSingleReleaseFlag := anyTrue(a.Released, a.TakeOwnership)
	switch {
	case a.LockTimeout < 0:
		return usagef("--lock-timeout cannot be negative")
	case a.many() && len(args) > 0:
		return usagef(oneOrMany)
	case !a.many() && len(args) == 0:
		return usagef(oneOrMany)
	case a.many() && hasSingleReleaseFlag:
		return usagef("--released and --take-ownership take one release")
	case a.undo && a.TakeOwnership:
		return usagef("--take-ownership cannot go with --undo")
	}
	return nil
}

func (a *adoptFlags) run(ctx context.Context, app *App, args []string) error {
	if err := a.validate(args); err != nil {
		return err
	}
	if a.dryRun {
		a.DryRun = deploy.ServerDryRun
	}
	c, err := app.connect()
	if err != nil {
		return err
	}
	if a.many() {
		return a.runMany(ctx, app, c)
	}
	workflow := c.Adopt
	if a.undo {
		workflow = c.UndoAdoption
	}
	result, err := workflow(ctx, c.target(args[0]), a.Options)
	if err != nil {
		return err
	}
	return app.printResult(result, a.output)
}

func (a *adoptFlags) runMany(ctx context.Context, app *App, c *cluster) error {
	workflow, holder := c.AdoptAll, "Helm"
	if a.undo {
		workflow, holder = c.UndoAllAdoptions, "hull"
	}
	namespace, place := a.namespaceIn(c), "in this cluster"
	if namespace != "" {
		place = "in namespace " + namespace + "; name another with -n, or all with -A"
	}
	adoptions, err := workflow(ctx, namespace, a.Options)
	if len(adoptions) == 0 && err == nil {
		app.console.Warn(holder + " has no release " + place)
	}
	return errors.Join(a.report(app, c.Offer, adoptions), err)
}

// report prints the outcome for many releases. One that hull skips on purpose is a warning, and not an error.
func (a *adoptFlags) report(app *App, target offer.Target, adoptions []deploy.Adoption) error {
	results := []*deploy.Result{}
	var failures []error
	for _, one := range adoptions {
		byName, verb := []string{"adopt", one.Name}, "adopt"
		if a.undo {
			byName, verb = append(byName, "--undo"), "give back"
		}
		switch {
		case is[*kube.OutsideError](one.Err):
			app.console.Warn("skipped a release that has objects outside its namespace; if you trust its record, run: " +
				target.In(one.Namespace).Line("hull", byName...))
		case one.PassedOver():
			app.console.Warn("skipped: " + one.Err.Error())
		case one.Err != nil:
			failures = append(failures, fmt.Errorf("%s %s in namespace %s: %w", verb, one.Name, one.Namespace, one.Err))
		default:
			results = append(results, one.Result)
		}
	}
	return errors.Join(app.printResults(results, a.output), errors.Join(failures...))
}
