package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/util/jsonpath"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/chart"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/load"
)

// shown is a package that show has found.
type shown struct {
	source.Source
	at fetch.Location
}

// part returns a text of a package. One that the package lacks gives fs.ErrNotExist.
type part func(context.Context, shown) (string, error)

func newShow(app *App) *cobra.Command {
	cmd := newGroup("show", "Print a file of a chart or a package",
		"  hull show values oci://registry.example.com/charts/web\n  hull show readme team/web")
	cmd.Aliases = []string{"inspect"}
	manifest, defaults, readme := file(load.Manifests()...), file("values.yaml", "values.yml"), file("readme.md", "readme.txt", "readme")

	var path string
	showValues := newShowPart(app, "values", "Print a package's default values", func(ctx context.Context, s shown) (string, error) {
		if path == "" {
			return defaults(ctx, s)
		}
		return valuesAt(ctx, s, path)
	})
	showValues.Flags().StringVar(&path, "jsonpath", "", "print only what this JSONPath `expression` selects")
	cmd.AddCommand(
		newShowPart(app, "chart", "Print a package's hull.yaml, or a chart's Chart.yaml", manifest),
		showValues,
		newShowPart(app, "readme", "Print a package's README", readme),
		newShowPart(app, "crds", "Print what a package has in crds/", crds),
		newShowPart(app, "all", "Print a package's metadata, values, README and CRDs", joined(manifest, defaults, readme, crds)),
	)
	return cmd
}

func newShowPart(app *App, name, short string, read part) *cobra.Command {
	cmd := &cobra.Command{
		Use:     name + " [PACKAGE]",
		Short:   short,
		Example: fmt.Sprintf("  hull show %s ./web\n  hull show %[1]s team/web --version 1.2.0", name),
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			_, address := releaseAndPackage(args)
			var s shown
			if s.Source, err = app.finder.Open(cmd.Context(), app.packageAt(address)); err != nil {
				return err
			}
			if s.at, err = app.finder.Locate(cmd.Context(), app.packageAt(address)); err != nil {
				return err
			}
			text, err := read(cmd.Context(), s)
			if errors.Is(err, fs.ErrNotExist) && s.Package().Chart { // Helm prints nothing, and succeeds.
				return nil
			}
			if err != nil || text == "" {
				return err
			}
			return app.say("%s", strings.TrimSuffix(text, "\n"))
		},
	}
	app.registerVersion(cmd.Flags())
	return cmd
}

// lacking is a part that a package does not have.
type lacking struct{ pkg, name string }

func (e lacking) Error() string { return fmt.Sprintf("%s has no %s", e.pkg, e.name) }

func (lacking) Unwrap() error { return fs.ErrNotExist }

// file is the first of the files that a package has, in whatever case.
func file(names ...string) part {
	return func(_ context.Context, s shown) (string, error) {
		entries, err := fs.ReadDir(s.at.FS, s.at.Dir)
		for _, wanted := range names {
			if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), wanted) }); i >= 0 {
				return s.text(entries[i].Name())
			}
		}
		return "", cmp.Or(err, error(lacking{s.at.Name, names[0]}))
	}
}

func (s shown) text(name string) (string, error) {
	data, err := s.at.Read(name)
	if err == nil {
		data, err = document.Decode(name, data)
	}
	return string(data), err
}

func crds(ctx context.Context, s shown) (string, error) {
	if c, ok := s.Source.(*chart.Chart); ok { // Its subcharts have some too, inside their archives.
		texts, err := c.CRDs()
		return strings.Join(texts, "\n---\n"), err
	}
	names, err := s.at.List("crds", func(string, bool) bool { return true })
	if err != nil {
		return "", err
	}
	var parts []part
	for _, name := range names {
		parts = append(parts, func(context.Context, shown) (string, error) { return s.text(name) })
	}
	return joined(parts...)(ctx, s)
}

func joined(parts ...part) part {
	return func(ctx context.Context, s shown) (string, error) {
		var texts []string
		for _, read := range parts {
			if text, err := read(ctx, s); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return "", err
			} else if text != "" {
				texts = append(texts, strings.TrimSuffix(text, "\n"))
			}
		}
		return strings.Join(texts, "\n---\n"), nil
	}
}

func valuesAt(ctx context.Context, s shown, path string) (string, error) {
	query := jsonpath.New("--jsonpath")
	if err := query.Parse(path); err != nil {
		return "", usagef("--jsonpath: %v", err)
	}
	merged, _, err := s.Values(ctx, source.Input{})
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = query.Execute(&out, merged.Native())
	return out.String(), err
}
