package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/stack"
)

func (s *stackFlags) registerWrites(cmd *cobra.Command, yes *bool) {
	flags := cmd.Flags()
	addDeleteData(flags, &s.options.DeleteData)
	flags.BoolVar(&s.options.Adopt, "adopt", false, "first adopt the releases that Helm manages (default $HULL_ADOPT)")
	addNoLogs(flags, &s.options.NoLogs)
	s.registerPolicy(flags)
	flags.BoolVarP(yes, "yes", "y", false, "uninstall without asking")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *yes && s.interactive {
			return usagef("--yes cannot go with --interactive")
		}
		return nil
	}
}

func (s *stackFlags) newApply(app *App) *cobra.Command {
	return s.applyCommand(app, &cobra.Command{
		Use:   "apply",
		Short: "Install or upgrade each release, after those that it needs",
		Long: `Install or upgrade each release of the helmfile, after those that it needs. hull first plans them
all, and writes nothing if a plan fails.`,
		Example: `  # Take the releases over from Helm, and apply them.
  hull stack apply -e production --adopt
  # Also uninstall the releases that were removed from the helmfile.
  hull stack apply -e production --name platform --prune`,
	})
}

func (s *stackFlags) newSync(app *App) *cobra.Command {
	return s.applyCommand(app, &cobra.Command{
		Use:   "sync",
		Short: "Like apply, but run the presync and postsync hooks of unchanged releases too",
		Example: `  hull stack sync -e production
  hull stack sync -e production -l name=shop`,
	})
}

// applyCommand completes apply or sync, which differ only in the hooks that they run.
func (s *stackFlags) applyCommand(app *App, cmd *cobra.Command) *cobra.Command {
	var prune, yes, detailedExitCode bool
	cmd.Annotations = commonFlags("file environment selector adopt interactive plan name prune yes concurrency")
	s.command(app, cmd, func(ctx context.Context, r *stack.Runner) error {
		if s.saved != nil {
			if err := s.followPlan(r, cmd.Flags()); err != nil {
				return err
			}
		}
		if prune && r.Identity.Name == "" {
			return usagef("--prune needs --name")
		}
		if !cmd.Flags().Changed("interactive") {
			s.interactive = s.Variables.Interactive && !yes
		}
		if s.interactive {
			r.Ask = func(planned plan.Stack) error { return app.askToApply(ctx, planned) }
		}
		var confirm stack.Confirm // Without one, Apply prunes nothing.
		if prune {
			confirm = app.confirmer(ctx, yes)
		}
		progress := r.Progress.(*board)
		if err := progress.finish(r.Apply(ctx, confirm)); err != nil {
			return err
		}
		if detailedExitCode && progress.changed {
			return errFindings
		}
		return nil
	})
	cmd.Flags().BoolVar(&detailedExitCode, "detailed-exitcode", false, "exit with 2 if a release was changed")
	cmd.Flags().BoolVar(&s.options.Wait, "wait", false, "wait for readiness, even where the helmfile says wait: false")
	cmd.Flags().BoolVar(&s.options.WaitForJobs, "wait-for-jobs", false, "wait for Jobs to finish, too")
	cmd.Flags().IntVar(&s.timeout, "timeout", 0, "wait this many `seconds` for each release, whatever the helmfile says")
	addForceReplace(cmd.Flags(), &s.options.ForceReplace)
	s.registerWrites(cmd, &yes)
	s.registerName(cmd)
	addIgnore(cmd.Flags(), &s.options.Drift)
	cmd.Flags().BoolVar(&prune, "prune", false, "uninstall the releases that left the helmfile; needs --name")
	cmd.Flags().StringVar(&s.planFile, "plan", "", "apply the `file` that hull stack plan --out wrote, and not the helmfile")
	return cmd
}

func (s *stackFlags) newDestroy(app *App) *cobra.Command {
	var yes bool
	cmd := s.command(app, &cobra.Command{
		Use:   "destroy",
		Short: "Uninstall each release, before those that it needs",
		Example: `  hull stack destroy -e staging
  hull stack destroy -e staging -l name=shop --yes`,
		Annotations: commonFlags("file environment selector yes adopt delete-data"),
	}, func(ctx context.Context, r *stack.Runner) error {
		return r.Progress.(*board).finish(r.Destroy(ctx, app.confirmer(ctx, yes)))
	})
	s.registerWrites(cmd, &yes)
	return cmd
}

// confirmer returns a function that lists the releases to be uninstalled, and asks before that unless yes is set.
func (app *App) confirmer(ctx context.Context, yes bool) stack.Confirm {
	return func(releases []plan.Left) error {
		app.console.Note("These releases would be uninstalled:")
		for _, r := range releases {
			line := fmt.Sprintf("  %s in namespace %s", r.Name, r.Namespace)
			if r.Context != "" {
				line += ", context " + r.Context
			}
			app.console.Note(line)
		}
		if yes {
			return nil
		}
		if err := app.ask(ctx); err != nil {
			return fmt.Errorf("%w; --yes goes on without asking", err)
		}
		return nil
	}
}

// askToApply prints a plan, and asks before it is applied.
func (app *App) askToApply(ctx context.Context, planned plan.Stack) error {
	if err := report.StackPlan(app.Stdout, planned, report.Text, (&findingFlags{}).color(app)); err != nil {
		return err
	}
	return app.ask(ctx)
}

// ask reads one line and no more, since a run may ask again. The end of the input counts as no.
func (app *App) ask(ctx context.Context) error {
	app.console.Note("Type yes to go on.")
	answers := make(chan string, 1)
	go func() {
		var answer string
		_, _ = fmt.Fscanln(app.Stdin, &answer)
		answers <- strings.ToLower(answer)
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case answer := <-answers:
		if answer == "yes" || answer == "y" {
			return nil
		}
		return errors.New("the answer was not yes")
	}
}
