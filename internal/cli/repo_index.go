package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/sys/atomicfile"
)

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
			index, err := app.readIndexToMerge(merge)
			if err != nil {
				return err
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

// readIndexToMerge returns an empty index if there is no file to merge, as on the first run of a pipeline.
func (app *App) readIndexToMerge(file string) (registry.Index, error) {
	if file == "" {
		return registry.Index{}, nil
	}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		app.console.Warn(file + " does not exist, so there is nothing to merge")
		return registry.Index{}, nil
	}
	if err != nil {
		return nil, err
	}
	return registry.ParseIndex(file, data)
}
