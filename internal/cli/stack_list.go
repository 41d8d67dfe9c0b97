package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/stack"
	"hull.dev/hull/internal/stack/helmfile"
)

// stackRow has the members of helmfile list. Its JSON is a public format.
type stackRow struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Enabled   bool   `json:"enabled"`
	Installed bool   `json:"installed"`
	Labels    string `json:"labels"`
	Chart     string `json:"chart"`
	Version   string `json:"version"`
}

func (s *stackFlags) newList(app *App) *cobra.Command {
	var output report.Format
	cmd := s.command(app, &cobra.Command{
		Use:   "list",
		Short: "List the releases of the helmfile, with no repository and no cluster",
		Example: `  hull stack list -e production
  hull stack list -l tier=web -o json`,
		Annotations: commonFlags("file environment selector output"),
	}, func(ctx context.Context, r *stack.Runner) error {
		if err := r.List(ctx); err != nil {
			return err
		}
		return app.listStack(r, output)
	})
	addTableOutput(cmd, &output)
	return cmd
}

func (app *App) listStack(r *stack.Runner, output report.Format) error {
	rows := []stackRow{}
	for _, file := range r.Files {
		for _, one := range file.Releases {
			// With no selector, the disabled releases are listed too.
			selected := one.Selected && one.Enabled
			if selected || !file.Selective {
				rows = append(rows, app.stackRowOf(one))
			}
		}
	}
	needsMatch := r.Selective && !r.AllowNoMatch
	if len(rows) == 0 && needsMatch {
		return errors.New("no release meets the selector")
	}
	slices.SortStableFunc(rows, func(a, b stackRow) int {
		return object.Owner{Namespace: a.Namespace, Name: a.Name}.Compare(object.Owner{Namespace: b.Namespace, Name: b.Name})
	})
	header := []string{"NAME", "NAMESPACE", "ENABLED", "INSTALLED", "LABELS", "CHART", "VERSION"}
	return printTable(app, output, rows, header, func(row stackRow) []string {
		enabled, installed := strconv.FormatBool(row.Enabled), strconv.FormatBool(row.Installed)
		return []string{row.Name, row.Namespace, enabled, installed, row.Labels, row.Chart, row.Version}
	})
}

// stackRowOf masks the free-form members, because a helmfile's templates can put a decrypted secret in them.
func (app *App) stackRowOf(r *helmfile.Release) stackRow {
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
		labels = append(labels, key+":"+r.Labels[key])
	}
	masked := app.console.masker.Text
	return stackRow{
		Name: r.Name, Namespace: r.Namespace, Enabled: r.Enabled, Installed: r.Wanted(),
		Labels: masked(strings.Join(labels, ",")), Chart: masked(r.Chart), Version: masked(r.Version),
	}
}
