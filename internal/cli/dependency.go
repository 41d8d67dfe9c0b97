package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/load"
)

func newDependency(app *App) *cobra.Command {
	cmd := newGroup("dependency", "Fetch and lock a chart's dependencies, or a package's layers",
		"  hull dependency update ./web\n  hull dependency list ./web")
	cmd.Aliases = []string{"dep", "dependencies"}
	resolve := func(versions source.Versions) func(context.Context, string) error {
		return func(ctx context.Context, dir string) error { return app.finder.Resolve(ctx, dir, versions) }
	}
	update := newDependencyStep(app, "update", "Fetch the newest allowed versions, and lock them", resolve(source.Newest))
	build := newDependencyStep(app, "build", "Fetch the locked versions, and lock any that are not locked yet", resolve(source.Locked))
	list := newDependencyStep(app, "list", "List the dependencies", func(context.Context, string) error { return nil })
	update.Aliases, list.Aliases = []string{"up"}, []string{"ls"}
	for _, fetching := range []*cobra.Command{update, build} {
		fetching.Flags().BoolVar(&app.finder.KeepIndexes, "skip-refresh", false, "use the cached indexes of repositories")
		app.trust.register(fetching.Flags())
	}
	cmd.AddCommand(update, build, list)
	return cmd
}

// newDependencyStep returns a subcommand that runs step, and then lists the dependencies.
func newDependencyStep(app *App, name, short string, step func(context.Context, string) error) *cobra.Command {
	var output report.Format
	cmd := &cobra.Command{
		Use:     name + " [PACKAGE]",
		Short:   short,
		Example: fmt.Sprintf("  hull dependency %s ./web\n  hull dependency %[1]s ./web -o json", name),
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, path := releaseAndPackage(args)
			path = cmp.Or(path, ".")
			if err := step(cmd.Context(), path); err != nil {
				return err
			}
			src, err := app.finder.Open(cmd.Context(), load.Spec{Address: path})
			if err != nil {
				return err
			}
			all, err := load.Dependencies(src)
			if err != nil {
				return err
			}
			return printTable(app, output, all, []string{"NAME", "KIND", "SOURCE", "WANTED", "LOCKED", "STATUS"},
				func(d source.Dependency) []string {
					return []string{d.Name, d.Kind, d.Source, d.Wanted, d.Locked, d.Status}
				})
		},
	}
	app.registerAccess(cmd.Flags())
	addTableOutput(cmd, &output)
	return cmd
}

// withSkipFlags gives hull stack the two flags with which helmfile leaves dependencies and indexes as they are.
func (app *App) withSkipFlags(stack *cobra.Command) *cobra.Command {
	flags := stack.PersistentFlags()
	flags.BoolVar(&app.finder.SkipBuilds, "skip-deps", false, "take the subcharts of local charts from charts/ as they are")
	flags.BoolVar(&app.finder.KeepIndexes, "skip-refresh", false, "use the cached indexes of repositories")
	return stack
}
