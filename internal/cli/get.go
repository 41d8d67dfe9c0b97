package cli

import (
	"cmp"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/report"
)

func newGet(app *App) *cobra.Command {
	cmd := newGroup("get", "Print a part of a release's record, secrets included", "  hull get values web")

	var all bool
	getValues := newGetPart(app, "values", "Print the overrides of a revision", report.YAML, func(c *release.Content, format report.Format) error {
		values := c.Given
		if all {
			values = c.Values
		}
		return report.Data(app.Stdout, format, cmp.Or(values, document.NewMap()))
	})
	getValues.Flags().BoolVarP(&all, "all", "a", false, "print the merged values, as templates saw them")

	cmd.AddCommand(
		getValues,
		newGetPart(app, "manifest", "Print the objects of a revision", report.YAML, func(c *release.Content, format report.Format) error {
			return app.printObjects(c.Objects, format)
		}),
		newGetPart(app, "hooks", "Print the objects of a revision's hooks and tests", report.YAML, func(c *release.Content, format report.Format) error {
			return app.printObjects(c.HookObjects(), format)
		}),
		newGetPart(app, "notes", "Print the notes of a revision", report.Text, func(c *release.Content, format report.Format) error {
			if format != report.Text {
				return report.Data(app.Stdout, format, c.Notes)
			}
			if c.Notes == "" {
				return nil
			}
			_, err := io.WriteString(app.Stdout, printableLines(strings.TrimRight(c.Notes, "\n"))+"\n")
			return err
		}),
	)
	return cmd
}

func newGetPart(app *App, part, short string, native report.Format, show func(*release.Content, report.Format) error) *cobra.Command {
	var revision int
	var output report.Format
	cmd := &cobra.Command{
		Use:     part + " RELEASE",
		Short:   short,
		Example: "  hull get " + part + " web --revision 2",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := app.connect()
			if err != nil {
				return err
			}
			record, err := c.Record(cmd.Context(), c.target(args[0]), revision)
			if err != nil {
				return err
			}
			return show(&record.Content, output)
		},
	}
	cmd.Flags().IntVar(&revision, "revision", 0, "the revision's `number` (default the deployed one)")
	addOutput(cmd, &output, native, report.JSON)
	return cmd
}

// printObjects writes YAML documents, or one JSON List. kubectl reads both.
func (app *App) printObjects(objects []object.Object, format report.Format) error {
	if format == report.YAML {
		_, err := app.Stdout.Write(manifestText(objects, nil))
		return err
	}
	return report.Data(app.Stdout, format, object.List("v1", "", objects))
}
