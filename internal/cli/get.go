package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	kubelabels "k8s.io/apimachinery/pkg/labels"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

func newGet(app *App) *cobra.Command {
	cmd := newGroup("get", "Print a part of a release's record, secrets included",
		"  hull get values web\n  hull get manifest web --revision 2")

	cmd.AddCommand(
		newGetValues(app),
		newGetPart(app, "all", "Print all parts of a revision", report.Text, app.printAll),
		newGetPart(app, "metadata", "Print what a revision was made from, and when", report.Text, app.printMetadata),
		newGetPart(app, "manifest", "Print the objects of a revision", report.YAML, app.printManifest),
		newGetPart(app, "hooks", "Print the objects of a revision's hooks and tests", report.YAML, app.printHooks),
		newGetPart(app, "notes", "Print the notes of a revision", report.Text, app.printNotes),
	)
	return cmd
}

func newGetValues(app *App) *cobra.Command {
	var merged bool
	show := func(record *release.Record, format report.Format) error {
		if merged {
			return app.printValues(mergedValuesOf(record), format)
		}
		return app.printValues(overridesOf(record), format)
	}
	cmd := newGetPart(app, "values", "Print the values that a revision was given with -f and --set", report.YAML, show)
	cmd.Flags().BoolVarP(&merged, "all", "a", false, "print the merged values, as templates saw them")
	return cmd
}

// newGetPart returns a subcommand that reads a revision and hands it to show. native is its default format.
func newGetPart(app *App, part, short string, native report.Format, show func(*release.Record, report.Format) error) *cobra.Command {
	var revision int
	var output report.Format
	cmd := &cobra.Command{
		Use:     part + " RELEASE",
		Short:   short,
		Example: fmt.Sprintf("  hull get %s web\n  hull get %[1]s web -n shop --revision 2", part),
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
			if output == report.Table { // Helm calls the default format "table", whatever it looks like.
				output = native
			}
			return show(record, output)
		},
	}
	cmd.Flags().IntVar(&revision, "revision", 0, "the revision's `number` (default the deployed one)")
	addOutput(cmd, &output, slices.Compact([]report.Format{native, report.YAML, report.JSON, report.Table})...)
	return cmd
}

func (app *App) printManifest(record *release.Record, format report.Format) error {
	return app.printObjects(record.Content.Objects, format)
}

func (app *App) printHooks(record *release.Record, format report.Format) error {
	return app.printObjects(record.Content.HookObjects(), format)
}

func (app *App) printNotes(record *release.Record, format report.Format) error {
	notes := record.Content.Notes
	if format != report.Text {
		return report.Data(app.Stdout, format, notes)
	}
	if notes == "" {
		return nil
	}
	return app.say("%s", strings.TrimRight(notes, "\n"))
}

// printObjects writes YAML documents, or one JSON List. kubectl reads both.
func (app *App) printObjects(objects []object.Object, format report.Format) error {
	if format == report.YAML {
		_, err := app.Stdout.Write(manifestText(objects))
		return err
	}
	return report.Data(app.Stdout, format, object.List("v1", "", objects))
}

// printValues keeps each value's spelling, so that -f reads the output as the same values.
func (app *App) printValues(n *document.Node, format report.Format) error {
	if format == report.YAML {
		_, err := app.Stdout.Write(n.YAML())
		return err
	}
	return report.Data(app.Stdout, format, n.WithCodesAsText())
}

// overridesOf returns the values that a revision was given. For a hull package it applies the recorded overrides
// again, because the record's JSON copy of the result has lost the spelling of numbers.
func overridesOf(record *release.Record) *document.Node {
	if !record.Revision.Package.Chart {
		if given, err := values.Own.Apply(nil, record.Content.Inputs.Overrides); err == nil {
			return given
		}
	}
	return cmp.Or(record.Content.Given, document.NewMap())
}

func mergedValuesOf(record *release.Record) *document.Node {
	return cmp.Or(record.Content.Values, document.NewMap())
}

// metadata is a public format. Its members have the names that helm get metadata uses.
type metadata struct {
	Name       string            `json:"name"`
	Chart      string            `json:"chart"`
	Version    string            `json:"version"`
	AppVersion string            `json:"appVersion"`
	Labels     map[string]string `json:"labels,omitempty"`
	Namespace  string            `json:"namespace"`
	Revision   int               `json:"revision"`
	Status     string            `json:"status"`
	DeployedAt time.Time         `json:"deployedAt"`
}

func metadataOf(record *release.Record) metadata {
	head, revision := record.Release, record.Revision
	return metadata{
		Name: head.Name, Namespace: head.Namespace, Labels: head.Labels,
		Chart: revision.Package.Name, Version: revision.Package.Version, AppVersion: revision.Package.AppVersion,
		Revision: revision.Number, Status: helm.StatusText(revision), DeployedAt: revision.Time,
	}
}

func (app *App) printMetadata(record *release.Record, format report.Format) error {
	m := metadataOf(record)
	if format != report.Text {
		return report.Data(app.Stdout, format, m)
	}
	return app.say("%s", strings.Join([]string{
		"NAME: " + m.Name,
		"CHART: " + m.Chart,
		"VERSION: " + m.Version,
		"APP_VERSION: " + m.AppVersion,
		"LABELS: " + kubelabels.Set(m.Labels).String(),
		"NAMESPACE: " + m.Namespace,
		"REVISION: " + strconv.Itoa(m.Revision),
		"STATUS: " + m.Status,
		"DEPLOYED_AT: " + timeText(m.DeployedAt),
	}, "\n"))
}

func (app *App) printAll(record *release.Record, format report.Format) error {
	if format != report.Text {
		return usagef("get all prints only text; each other part of get has JSON")
	}
	if err := app.printMetadata(record, format); err != nil {
		return err
	}
	c := record.Content
	return app.say("%s", strings.Join([]string{
		"USER-SUPPLIED VALUES:", string(overridesOf(record).YAML()),
		"COMPUTED VALUES:", string(mergedValuesOf(record).YAML()),
		"HOOKS:", string(manifestText(c.HookObjects())),
		"MANIFEST:", string(manifestText(c.Objects)),
		"NOTES:", strings.TrimRight(c.Notes, "\n"),
	}, "\n"))
}

func manifestText(objects []object.Object) []byte {
	return joinDocuments(documentsOf(objects, nil, source.Manifest))
}
