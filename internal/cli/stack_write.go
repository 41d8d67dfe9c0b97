package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/stack"
)

func (s *stackFlags) registerWrites(cmd *cobra.Command, yes *bool) {
	flags := cmd.Flags()
	flags.IntVar(&s.concurrency, "concurrency", defaultConcurrency, "work on this `many` releases at once")
	flags.BoolVar(&s.options.Adopt, "adopt", false, "take Helm's releases over first (default $HULL_ADOPT)")
	flags.BoolVarP(yes, "yes", "y", false, "uninstall without asking")
}

func (s *stackFlags) newApply(app *App) *cobra.Command {
	var prune, yes bool
	cmd := s.command(app, "apply", "Bring each release up to date, after those that it needs",
		func(ctx context.Context, r *stack.Runner) error {
			if s.Variables.Interactive && !yes {
				return errors.New("HELMFILE_INTERACTIVE asks for a question before each apply, which hull does not put; " +
					"read hull stack plan, and then pass --yes")
			}
			var confirm stack.Confirm
			if prune && s.name == "" {
				return usagef("--prune needs --name")
			} else if prune {
				confirm = app.confirmer(&yes)
			}
			return r.Progress.(*board).finish(r.Apply(ctx, confirm))
		})
	cmd.Aliases = []string{"sync"}
	s.registerWrites(cmd, &yes)
	s.registerName(cmd)
	s.registerPolicy(cmd.Flags())
	addIgnore(cmd.Flags(), &s.options.Drift)
	cmd.Flags().BoolVar(&prune, "prune", false, "uninstall the releases that have left the file; this needs --name")
	return cmd
}

func (s *stackFlags) newDestroy(app *App) *cobra.Command {
	var yes bool
	cmd := s.command(app, "destroy", "Uninstall the releases, each before those that it needs",
		func(ctx context.Context, r *stack.Runner) error {
			return r.Progress.(*board).finish(r.Destroy(ctx, app.confirmer(&yes)))
		})
	s.registerWrites(cmd, &yes)
	return cmd
}

// confirmer lists the releases, and asks unless yes is set.
func (app *App) confirmer(yes *bool) stack.Confirm {
	return func(releases []plan.Left) error {
		app.console.Note("These releases would be uninstalled:")
		for _, r := range releases {
			app.console.Note(strings.TrimSuffix(fmt.Sprintf("  %s in namespace %s, context %s", r.Name, r.Namespace, r.Context), ", context "))
		}
		if *yes {
			return nil
		}
		app.console.Note("Type yes to go on.")
		answer, _ := bufio.NewReader(app.Stdin).ReadString('\n') // No answer is no.
		if !slices.Contains([]string{"yes", "y"}, strings.ToLower(strings.TrimSpace(answer))) {
			return errors.New("nothing was changed; --yes goes on without asking")
		}
		return nil
	}
}
