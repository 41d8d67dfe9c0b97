package cli

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/document"
)

func newShow(app *App) *cobra.Command {
	cmd := newGroup("show", "Print a file of a package", "  hull show values oci://registry.example.com/charts/web")
	cmd.AddCommand(
		newShowFile(app, "chart", "Print a package's hull.yaml, or a chart's Chart.yaml", "hull.yaml", "chart.yaml"),
		newShowFile(app, "values", "Print a package's default values", "values.yaml"),
		newShowFile(app, "readme", "Print a package's README", "readme.md", "readme.txt", "readme"),
	)
	return cmd
}

// newShowFile prints the first of the files that the package has, in whatever case.
func newShowFile(app *App, part, short string, names ...string) *cobra.Command {
	cmd := &cobra.Command{
		Use:     part + " [PACKAGE]",
		Short:   short,
		Example: "  hull show " + part + " team/web --version 1.2.0",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, name := releaseAndPackage(args)
			if _, err := app.finder.Open(cmd.Context(), name, app.version); err != nil {
				return err
			}
			at, err := app.finder.Locate(cmd.Context(), name, app.version)
			if err != nil {
				return err
			}
			entries, err := fs.ReadDir(at.FS, at.Dir)
			for _, wanted := range names {
				if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), wanted) }); i >= 0 {
					return app.printFile(at.FS, path.Join(at.Dir, entries[i].Name()))
				}
			}
			return cmp.Or(err, fmt.Errorf("%s has no %s", at.Name, names[0]))
		},
	}
	app.registerVersion(cmd.Flags())
	return cmd
}

func (app *App) printFile(files fs.FS, name string) error {
	data, err := fs.ReadFile(files, name)
	if err == nil {
		data, err = document.Decode(path.Base(name), data)
	}
	if err != nil {
		return err
	}
	return app.say("%s", strings.TrimSuffix(string(data), "\n"))
}
