package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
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

	var all bool
	getValues := newGetPart(app, "values", "Print the values that a revision was given with -f and --set", report.YAML,
		func(c *release.Record, format report.Format) error {
			if all {
				return app.printValues(cmp.Or(c.Content.Values, document.NewMap()), format)
			}
			return app.printValues(overridesOf(c), format)
		})
	getValues.Flags().BoolVarP(&all, "all", "a", false, "print the merged values, as templates saw them")

	cmd.AddCommand(
		getValues,
		newGetPart(app, "all", "Print all parts of a revision", report.Text, app.printAll),
		newGetPart(app, "metadata", "Print what a revision was made from, and when", report.Text, app.printMetadata),
		newGetPart(app, "manifest", "Print the objects of a revision", report.YAML, func(c *release.Record, format report.Format) error {
			return app.printObjects(c.Content.Objects, format)
		}),
		newGetPart(app, "hooks", "Print the objects of a revision's hooks and tests", report.YAML,
			func(c *release.Record, format report.Format) error {
				return app.printObjects(c.Content.HookObjects(), format)
			}),
		newGetPart(app, "notes", "Print the notes of a revision", report.Text, func(c *release.Record, format report.Format) error {
			if format != report.Text {
				return report.Data(app.Stdout, format, c.Content.Notes)
			}
			if c.Content.Notes == "" {
				return nil
			}
			_, err := io.WriteString(app.Stdout, printableLines(strings.TrimRight(c.Content.Notes, "\n"))+"\n")
			return err
		}),
	)
	return cmd
}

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
			if output == report.Table { // Helm's name for the default.
				output = native
			}
			return show(record, output)
		},
	}
	cmd.Flags().IntVar(&revision, "revision", 0, "the revision's `number` (default the deployed one)")
	addOutput(cmd, &output, slices.Compact([]report.Format{native, report.YAML, report.JSON, report.Table})...)
	return cmd
}

// printObjects writes YAML documents, or one JSON List. kubectl reads both.
func (app *App) printObjects(objects []object.Object, format report.Format) error {
	if format == report.YAML {
		_, err := app.Stdout.Write(manifestText(objects))
		return err
	}
	return report.Data(app.Stdout, format, object.List("v1", "", objects))
}

// printValues keeps the spelling of each, so that the output can be given to -f.
func (app *App) printValues(n *document.Node, format report.Format) error {
	if format == report.YAML {
		_, err := app.Stdout.Write(n.YAML())
		return err
	}
	return report.Data(app.Stdout, format, n.WithCodesAsText())
}

func overridesOf(record *release.Record) *document.Node {
	if given, err := values.Own.Apply(nil, record.Content.Inputs.Overrides); err == nil && !record.Revision.Package.Chart {
		return given // The record's JSON has respelt its numbers.
	}
	return cmp.Or(record.Content.Given, document.NewMap())
}

// metadata is a public format, with the members of Helm's.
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
	return app.say("NAME: %s\nCHART: %s\nVERSION: %s\nAPP_VERSION: %s\nLABELS: %s\nNAMESPACE: %s\nREVISION: %d\nSTATUS: %s\nDEPLOYED_AT: %s",
		m.Name, m.Chart, m.Version, m.AppVersion, kubelabels.Set(m.Labels), m.Namespace, m.Revision, m.Status, timeText(m.DeployedAt))
}

func (app *App) printAll(record *release.Record, format report.Format) error {
	if format != report.Text {
		return usagef("get all prints only text; each other part of get has JSON")
	}
	if err := app.printMetadata(record, format); err != nil {
		return err
	}
	c := record.Content
	return app.say("USER-SUPPLIED VALUES:\n%s\nCOMPUTED VALUES:\n%s\nHOOKS:\n%s\nMANIFEST:\n%s\nNOTES:\n%s", overridesOf(record).YAML(),
		cmp.Or(c.Values, document.NewMap()).YAML(), manifestText(c.HookObjects()), manifestText(c.Objects), strings.TrimRight(c.Notes, "\n"))
}

func manifestText(objects []object.Object) []byte {
	return joinDocuments(documentsOf(objects, nil, source.Manifest))
}
