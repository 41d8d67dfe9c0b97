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

// shownPackage is an opened package, and the place of its files.
type shownPackage struct {
	source.Source
	at fetch.Location
}

// partReader returns the text of one part of a package. If the package lacks that part, the error is fs.ErrNotExist.
type partReader func(context.Context, shownPackage) (string, error)

func newShow(app *App) *cobra.Command {
	cmd := newGroup("show", "Print a file of a chart or a package",
		"  hull show values oci://registry.example.com/charts/web\n  hull show readme team/web")
	cmd.Aliases = []string{"inspect"}
	manifest := firstFile(load.MarkerFiles()...)
	defaults := firstFile("values.yaml", "values.yml")
	readme := firstFile("readme.md", "readme.txt", "readme")

	var path string
	showValues := newShowPart(app, "values", "Print a package's default values", func(ctx context.Context, s shownPackage) (string, error) {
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
		newShowPart(app, "crds", "Print what a package has in crds/", readCRDs),
		newShowPart(app, "all", "Print a package's metadata, values, README and CRDs", joinParts(manifest, defaults, readme, readCRDs)),
	)
	return cmd
}

func newShowPart(app *App, name, short string, read partReader) *cobra.Command {
	cmd := &cobra.Command{
		Use:     name + " [PACKAGE]",
		Short:   short,
		Example: fmt.Sprintf("  hull show %s ./web\n  hull show %[1]s team/web --version 1.2.0", name),
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			_, address := releaseAndPackage(args)
			var s shownPackage
			if s.Source, err = app.finder.Open(cmd.Context(), app.packageAt(address)); err != nil {
				return err
			}
			if s.at, err = app.finder.Locate(cmd.Context(), app.packageAt(address)); err != nil {
				return err
			}
			text, err := read(cmd.Context(), s)
			// For a file that a chart lacks, helm show prints nothing and succeeds.
			// See https://github.com/helm/helm/blob/v4.3.2/pkg/action/show.go.
			if errors.Is(err, fs.ErrNotExist) && s.Package().Chart {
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

// missingFileError names a file that a package does not have.
type missingFileError struct{ pkg, name string }

func (e missingFileError) Error() string { return fmt.Sprintf("%s has no %s", e.pkg, e.name) }

func (missingFileError) Unwrap() error { return fs.ErrNotExist }

// firstFile reads the first of these files that a package has, ignoring case.
func firstFile(names ...string) partReader {
	return func(_ context.Context, s shownPackage) (string, error) {
		entries, err := fs.ReadDir(s.at.FS, s.at.Dir)
		for _, wanted := range names {
			if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), wanted) }); i >= 0 {
				return s.text(entries[i].Name())
			}
		}
		return "", cmp.Or(err, error(missingFileError{s.at.Name, names[0]}))
	}
}

func (s shownPackage) text(name string) (string, error) {
	data, err := s.at.Read(name)
	if err == nil {
		data, err = document.Decode(name, data)
	}
	return string(data), err
}

func readCRDs(ctx context.Context, s shownPackage) (string, error) {
	if c, ok := s.Source.(*chart.Chart); ok { // A chart's CRDs include those inside its subcharts' archives.
		texts, err := c.CRDs()
		return strings.Join(texts, "\n---\n"), err
	}
	names, err := s.at.List("crds", func(string, bool) bool { return true })
	if err != nil {
		return "", err
	}
	var parts []partReader
	for _, name := range names {
		parts = append(parts, func(context.Context, shownPackage) (string, error) { return s.text(name) })
	}
	return joinParts(parts...)(ctx, s)
}

// joinParts puts "---" between the parts, and skips those that the package lacks.
func joinParts(parts ...partReader) partReader {
	return func(ctx context.Context, s shownPackage) (string, error) {
		var texts []string
		for _, read := range parts {
			text, err := read(ctx, s)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return "", err
			}
			if text != "" {
				texts = append(texts, strings.TrimSuffix(text, "\n"))
			}
		}
		return strings.Join(texts, "\n---\n"), nil
	}
}

// valuesAt returns what a JSONPath expression selects from the package's default values.
func valuesAt(ctx context.Context, s shownPackage, path string) (string, error) {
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
