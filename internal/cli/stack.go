package cli

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/stack"
	"hull.dev/hull/internal/stack/helmfile"
)

// stackFlags say which helmfile to read, and how.
type stackFlags struct {
	helmfile.Options
	needs, allNeeds bool
	noColor         bool
	untrusted       bool
	interactive     bool
	name            string
	concurrency     int
	// timeout is in seconds, as helmfile's is.
	timeout int
	options deploy.Options
	policyFlag
	// planFile is --plan, and saved what it holds.
	planFile string
	saved    *stack.SavedPlan
	// defaultNamespace is for a release that names none, in a render with no cluster.
	defaultNamespace func() string
}

func newStack(app *App) *cobra.Command {
	s := &stackFlags{concurrency: defaultConcurrency}
	s.defaultNamespace = sync.OnceValue(func() string { return cmp.Or(variable("NAMESPACE"), app.contextNamespace(source.Environment{})) })
	cmd := newGroup("stack", "Plan, apply and check all the releases of a helmfile", `  hull stack drift -e production
  hull stack plan -o markdown
  hull stack apply -l tier=web`)
	cmd.Annotations = commonFlags("file environment selector")
	flags := cmd.PersistentFlags()
	flags.StringVarP(&s.Path, "file", "f", "",
		"the helmfile's `path` (default $HELMFILE_FILE_PATH, then helmfile.yaml, helmfile.yaml.gotmpl or helmfile.d)")
	flags.StringVarP(&s.Environment, "environment", "e", "", "the environment's `name` (default $HELMFILE_ENVIRONMENT, then default)")
	flags.StringArrayVarP(&s.Selectors, "selector", "l", nil, "select releases by `labels`, as in k=v,k!=v; repeat it to select more")
	flags.BoolVar(&s.AllowNoMatch, "allow-no-matching-release", false, "succeed even if no release has the selector or the environment")
	// helmfile's users write it before the subcommand, so it is a flag of the group.
	flags.BoolVarP(&s.interactive, "interactive", "i", false, "show the plan, and ask before any write (default $HELMFILE_INTERACTIVE)")
	flags.StringArrayVar(&s.Set, "state-values-set", nil, "set state values: `key=value`,key2=value2 (repeatable)")
	flags.StringArrayVar(&s.SetString, "state-values-set-string", nil, "set state values to strings: `key=text`,key2=text2 (repeatable)")
	flags.StringArrayVar(&s.ValueFiles, "state-values-file", nil, "a `file` of state values, relative to the helmfile (repeatable)")
	flags.BoolVar(&s.untrusted, "untrusted", false,
		"refuse the helmfile's commands, variables and files outside the checkout, and use stand-ins for secrets")
	rarely(flags, func(flags *pflag.FlagSet) {
		addAlways(flags, "sequential-helmfiles", "the files of helmfile.d run one after another")
		flags.BoolVar(&s.noColor, "no-color", false, "never use colour")
	})
	cmd.AddCommand(s.newList(app), s.newTemplate(app), s.newPlan(app), s.newApply(app), s.newSync(app), s.newDrift(app),
		s.newCompare(app), s.newStatus(app), s.newOutdated(app), s.newDeps(app), s.newDestroy(app))
	return cmd
}

func isStackCommand(cmd *cobra.Command) bool {
	return cmd.HasParent() && cmd.Parent().Name() == "stack"
}

const defaultConcurrency = 16

// command completes a subcommand: it adds the shared flags, and loads the helmfile before it calls run.
func (s *stackFlags) command(app *App, cmd *cobra.Command, run func(context.Context, *stack.Runner) error) *cobra.Command {
	name := cmd.Name()
	cmd.Args = arguments(0, 0)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		access := s.secretAccess(name)
		if name == "status" { // It needs only the releases' names and places, as list does.
			access = s.secretAccess("list")
		}
		runner, err := s.load(cmd.Context(), app, access)
		if err != nil {
			return err
		}
		runner.Command = helmfileWord(name)
		runner.Needs = s.needsOf(runner.Command)
		return run(cmd.Context(), runner)
	}
	if name != "list" {
		cmd.Flags().BoolVar(&s.needs, "include-needs", false,
			"also select all that the selected releases need; with destroy, only their direct needs")
		cmd.Flags().BoolVar(&s.allNeeds, "include-transitive-needs", false, "also select all that the selected releases need, at any depth")
	}
	if !slices.Contains([]string{"list", "deps", "outdated"}, name) {
		cmd.Flags().IntVar(&s.concurrency, "concurrency", defaultConcurrency, "the `number` of releases to work on at once")
	}
	addHelmfileDefaults(cmd.Flags(), name)
	if !slices.Contains([]string{"list", "status", "destroy"}, name) { // Those open no chart.
		app.registerTransport(cmd.Flags())
		app.trust.register(cmd.Flags())
	}
	return cmd
}

// needsOf follows what helmfile does, whose --include-needs goes to any depth though its manual says otherwise.
// Its destroy has neither flag, and there the careful reading is the right one.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/app/app.go#L503.
func (s *stackFlags) needsOf(command stack.Command) stack.Needs {
	switch {
	case !s.needs && !s.allNeeds:
		return stack.SkipNeeds
	case command == stack.Destroy && !s.allNeeds:
		return stack.DirectNeeds
	}
	return stack.AllNeeds
}

// helmfileWord returns helmfile's name for a subcommand, which the file's hooks see.
func helmfileWord(name string) stack.Command {
	if name == "plan" || name == "drift" {
		return stack.Diff
	}
	return stack.Command(name)
}

func (s *stackFlags) registerName(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.name, "name", "",
		"a `name` for the stack; its releases record it, so that hull finds those that leave the helmfile")
}
