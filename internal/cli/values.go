package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

func newValues(app *App) *cobra.Command {
	var given valueFlags
	var key string
	var output report.Format
	cmd := &cobra.Command{
		Use:   "values [PACKAGE]",
		Short: "Print a package's merged values, or where one comes from",
		Example: `  # Print the values that the templates would see.
  hull values ./web -f prod.yaml
  # List every file and flag that sets one of them.
  hull values ./web -f prod.yaml --trace image.tag`,
		Annotations: commonFlags("values set profile env trace output"),
		Args:        arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, path := releaseAndPackage(args)
			s, err := app.open(cmd.Context(), "", path, &given)
			if err != nil {
				return err
			}
			in, err := app.offlineInput(s, source.Input{})
			if err != nil {
				return err
			}
			merged, defaults, err := s.Values(cmd.Context(), in)
			if err != nil {
				return err
			}
			if key == "" {
				return app.printValues(merged, output)
			}
			settings, err := s.Grammar().Trace(key, defaults, in.Overrides)
			if err != nil {
				return fmt.Errorf("--trace: %w", err)
			}
			final, _ := values.Find(merged, key)
			return app.printTrace(trace{key, final, settings}, output)
		},
	}
	given.register(cmd.Flags())
	app.registerVersion(cmd.Flags())
	cmd.Flags().StringVar(&key, "trace", "", "list every source that sets this `key`; the last one wins")
	addOutput(cmd, &output, report.YAML, report.JSON)
	return cmd
}

// trace is a public format.
type trace struct {
	Key      string           `json:"key"`
	Value    *document.Node   `json:"value"`
	Settings []values.Setting `json:"settings"`
}

func (app *App) printTrace(t trace, format report.Format) error {
	if t.Value == nil && len(t.Settings) == 0 {
		return fmt.Errorf("nothing sets %s", t.Key)
	}
	if format == report.JSON {
		return report.Data(app.Stdout, format, t)
	}
	// The sources are printed as comments, so that the output is still YAML.
	rows := make([][]string, len(t.Settings))
	for i, s := range t.Settings {
		rows[i] = []string{"# " + s.At, s.Value.String()}
	}
	if err := report.Columns(app.Stdout, nil, rows); err != nil {
		return err
	}
	return report.Data(app.Stdout, format, map[string]*document.Node{t.Key: t.Value})
}
