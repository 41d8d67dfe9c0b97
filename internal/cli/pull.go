package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/source/fetch/registry"
)

type pullFlags struct {
	destination, untarDir string
	untar                 bool
}

func newPull(app *App) *cobra.Command {
	var p pullFlags
	cmd := &cobra.Command{
		Use:     "pull PACKAGE",
		Aliases: []string{"fetch"},
		Short:   "Download a chart or a package",
		Example: `  hull pull oci://registry.example.com/charts/web --version '^1.2'
  hull pull team/web --untar`,
		Annotations: commonFlags("version destination untar untardir repo"),
		Args:        arguments(1, 1),
		RunE:        func(cmd *cobra.Command, args []string) error { return p.run(cmd.Context(), app, args[0]) },
	}
	app.registerVersion(cmd.Flags())
	cmd.Flags().StringVarP(&p.destination, "destination", "d", ".", "the `directory` to write to")
	cmd.Flags().BoolVar(&p.untar, "untar", false, "unpack the archive")
	cmd.Flags().BoolVar(&app.finder.WithProvenance, "prov", false, "download its provenance file too")
	cmd.Flags().StringVar(&p.untarDir, "untardir", "", "with --untar, unpack into this `directory` below the destination")
	return cmd
}

func (p *pullFlags) run(ctx context.Context, app *App, address string) error {
	switch {
	case p.untarDir != "" && !p.untar:
		return usagef("--untardir needs --untar")
	case p.untar && app.finder.WithProvenance:
		return usagef("a provenance file is for the archive, so --prov does not go with --untar")
	}
	artifact, err := app.finder.Artifact(ctx, app.packageAt(address))
	if err != nil {
		return err
	}
	if p.untar {
		return p.unpack(app, artifact)
	}
	return app.saveArchive(artifact, p.destination)
}

// unpack writes the package's files into a new directory, and prints its path.
func (p *pullFlags) unpack(app *App, artifact registry.Artifact) error {
	files, err := archive.Unpack(bytes.NewReader(artifact.Archive))
	if err != nil {
		return err
	}
	dir := filepath.Join(p.untarDir, artifact.Name)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(p.destination, dir)
	}
	if _, err := os.Lstat(dir); err == nil {
		return fmt.Errorf("%s exists already", dir)
	}
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	return app.say("%s", dir)
}
