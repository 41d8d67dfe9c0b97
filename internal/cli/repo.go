package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/sys/atomicfile"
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
			if login.username != "" || login.password != "" || login.fromStdin {
				if r.Password, err = login.readPassword(app); err != nil {
					return err
				}
			}
			// They are used from other directories later.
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
	update := func(ctx context.Context, r registry.Repository) (registry.Index, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return app.finder.Update(ctx, r)
	}
	cmd := &cobra.Command{
		Use:     "update [NAME...]",
		Aliases: []string{"up"},
		Short:   "Download the current index of each repository",
		Example: `  hull repo update
  hull repo update team`,
		RunE: func(cmd *cobra.Command, names []string) error {
			all, err := app.finder.Repositories()
			failures := []error{err}
			for _, name := range names {
				_, err := app.finder.Repository(name)
				failures = append(failures, err)
			}
			for _, r := range all {
				if len(names) > 0 && !slices.Contains(names, r.Name) {
					continue
				}
				if index, err := update(cmd.Context(), r); err != nil {
					failures = append(failures, fmt.Errorf("update %s: %w", r.Name, err))
				} else {
					failures = append(failures, app.say("Updated %s: %d package(s).", r.Name, len(index)))
				}
			}
			return errors.Join(failures...)
		},
	}
	rarely(cmd.Flags(), func(flags *pflag.FlagSet) {
		flags.DurationVar(&timeout, "timeout", indexTimeout, "how long to wait for each index")
		addAlways(flags, "fail-on-repo-update-fail", "a repository that fails is an error, once the others are done")
	})
	return cmd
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
				if listed[i] = (listedRepository{r.Name, registry.Redacted(r.URL), object.Hull}); r.FromHelm {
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

func newRepoIndex(app *App) *cobra.Command {
	var base, merge string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "index DIRECTORY",
		Short: "Write the index.yaml for a directory of archives",
		Example: `  hull repo index ./public --url https://charts.example.com
  hull repo index ./new --merge ./public/index.yaml`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			index := registry.Index{}
			if merge != "" {
				data, err := os.ReadFile(merge)
				if err == nil {
					index, err = registry.ParseIndex(merge, data)
				}
				if errors.Is(err, fs.ErrNotExist) { // A pipeline's first run has none yet.
					app.console.Warn(merge + " does not exist, so there is nothing to merge")
				} else if err != nil {
					return err
				}
			}
			if err := app.finder.IndexDirectory(cmd.Context(), index, args[0], base); err != nil {
				return err
			}
			file := filepath.Join(args[0], "index.yaml")
			write := (*document.Node).YAML
			if asJSON {
				write = (*document.Node).JSON
			}
			if err := atomicfile.Write(file, write(index.Document(time.Now())), 0o644); err != nil {
				return err
			}
			return app.say("Wrote %s: %d package(s).", file, len(index))
		},
	}
	cmd.Flags().StringVar(&base, "url", "", "the repository's `address`, to make the archives' URLs absolute")
	cmd.Flags().StringVar(&merge, "merge", "", "keep the entries of this index `file`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "write index.yaml as JSON, which is read faster")
	return cmd
}
