package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/source/fetch/registry"
)

func newRepo(app *App) *cobra.Command {
	cmd := newGroup("repo", "Manage HTTP repositories; those that Helm has added work too",
		"  hull repo add team https://charts.example.com\n  hull repo update")
	cmd.AddCommand(newRepoAdd(app), newRepoUpdate(app), newRepoList(app), newRepoRemove(app), newRepoIndex(app))
	return cmd
}

func newRepoAdd(app *App) *cobra.Command {
	var login loginFlags
	var replace bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "add NAME URL",
		Short: "Add a repository",
		Example: `  hull repo add team https://charts.example.com
  hull repo add team https://charts.example.com --username ci --password-stdin <token`,
		Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			r := registry.Repository{Name: args[0], URL: args[1], Username: login.username, TLS: app.finder.TLS}
			if login.given() {
				if r.Password, err = login.readPassword(app); err != nil {
					return err
				}
			}
			// The paths are saved, and later runs may start in another directory.
			for _, file := range []*string{&r.CAFile, &r.CertFile, &r.KeyFile} {
				if *file != "" {
					*file, _ = filepath.Abs(*file)
				}
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			if err := app.finder.AddRepository(ctx, r, replace); err != nil {
				return err
			}
			return app.say("Added repository %s.", r.Name)
		},
	}
	login.register(cmd)
	app.registerTLS(cmd.Flags())
	cmd.Flags().BoolVar(&replace, "force-update", false, "replace a repository of that name")
	rarely(cmd.Flags(), func(flags *pflag.FlagSet) {
		flags.DurationVar(&timeout, "timeout", indexTimeout, "how long to wait for the index")
		addAlways(flags, "allow-deprecated-repos", "hull refuses no repository for its age")
	})
	return cmd
}

const indexTimeout = 2 * time.Minute

func newRepoUpdate(app *App) *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:     "update [NAME...]",
		Aliases: []string{"up"},
		Short:   "Download the current index of each repository",
		Example: `  hull repo update
  hull repo update team`,
		RunE: func(cmd *cobra.Command, names []string) error {
			return app.updateRepositories(cmd.Context(), names, timeout)
		},
	}
	rarely(cmd.Flags(), func(flags *pflag.FlagSet) {
		flags.DurationVar(&timeout, "timeout", indexTimeout, "how long to wait for each index")
		addAlways(flags, "fail-on-repo-update-fail", "a repository that fails is an error, once the others are done")
	})
	return cmd
}

// updateRepositories updates the named repositories, or all. It goes on after a failure, and returns every error.
func (app *App) updateRepositories(ctx context.Context, names []string, timeout time.Duration) error {
	all, err := app.finder.Repositories()
	failures := []error{err}
	for _, name := range names {
		_, err := app.finder.Repository(name) // This fails for an unknown name.
		failures = append(failures, err)
	}
	for _, r := range all {
		if len(names) == 0 || slices.Contains(names, r.Name) {
			failures = append(failures, app.updateRepository(ctx, r, timeout))
		}
	}
	return errors.Join(failures...)
}

func (app *App) updateRepository(ctx context.Context, r registry.Repository, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	index, err := app.finder.Update(ctx, r)
	if err != nil {
		return fmt.Errorf("update %s: %w", r.Name, err)
	}
	return app.say("Updated %s: %d package(s).", r.Name, len(index))
}

// listedRepository is a public format.
type listedRepository struct {
	Name string      `json:"name"`
	URL  string      `json:"url"`
	From object.Tool `json:"from"`
}

func newRepoList(app *App) *cobra.Command {
	var output report.Format
	var noHeaders bool
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List repositories, both hull's and Helm's",
		Example: `  hull repo list
  hull repo list -o json`,
		Args: arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			all, err := app.finder.Repositories()
			if err != nil {
				return err
			}
			listed := make([]listedRepository, len(all))
			for i, r := range all {
				listed[i] = listedRepository{Name: r.Name, URL: registry.Redacted(r.URL), From: object.Hull}
				if r.FromHelm {
					listed[i].From = object.Helm
				}
			}
			header := []string{"NAME", "URL", "FROM"}
			if noHeaders {
				header = nil
			}
			return printTable(app, output, listed, header, func(r listedRepository) []string {
				return []string{r.Name, r.URL, r.From.Name}
			})
		},
	}
	cmd.Flags().BoolVar(&noHeaders, "no-headers", false, "print no header")
	addTableOutput(cmd, &output)
	return cmd
}

func newRepoRemove(app *App) *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME...",
		Aliases: []string{"rm"},
		Short:   "Remove repositories from hull's list",
		Example: `  hull repo remove team
  hull repo remove team staging`,
		Args: arguments(1, anyNumber),
		RunE: func(_ *cobra.Command, names []string) error {
			for _, name := range names {
				if err := app.finder.RemoveRepository(name); err != nil {
					return err
				}
				if err := app.say("Removed repository %s.", name); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
