package cli

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/report"
)

// releaseSummary is a release as list and status show it. Its JSON is a public format.
type releaseSummary struct {
	Name      string          `json:"name"`
	Namespace string          `json:"namespace"`
	Revision  int             `json:"revision"`
	Status    release.Status  `json:"status"`
	Package   release.Package `json:"package"`
	Updated   time.Time       `json:"updated"`
	ManagedBy object.Tool     `json:"managedBy"`
}

func summarize(head *release.Release) releaseSummary {
	current := head.Current()
	summary := releaseSummary{head.Name, head.Namespace, current.Number, current.Status, current.Package, current.Time, head.Tool}
	if head.Unreadable != nil {
		summary.Status = "unreadable"
	} else if head.Uninstalling {
		summary.Status = "uninstalling"
	}
	return summary
}

func packageText(p release.Package) string { return p.Name + " " + p.Version }

func timeText(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func newList(app *App) *cobra.Command {
	var allNamespaces, all, short bool
	var output report.Format
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List releases",
		Example: "  hull list -A",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := app.connect()
			if err != nil {
				return err
			}
			if allNamespaces {
				c.namespace = ""
			}
			heads, err := c.List(cmd.Context(), c.namespace)
			if err != nil && !is[*release.CorruptError](err) {
				return err
			}
			summaries := []releaseSummary{}
			for _, head := range heads {
				if summary := summarize(head); all || summary.Status != release.Uninstalled {
					summaries = append(summaries, summary)
				}
			}
			if short {
				return errors.Join(app.printNames(summaries, output), err)
			}
			return errors.Join(app.printList(summaries, output), err)
		},
	}
	cmd.Flags().BoolVarP(&allNamespaces, "all-namespaces", "A", false, "list the releases of every namespace")
	cmd.Flags().BoolVarP(&all, "all", "a", false, "list uninstalled releases too")
	cmd.Flags().BoolVarP(&short, "short", "q", false, "print only the names")
	addTableOutput(cmd, &output)
	return cmd
}

func (app *App) printNames(summaries []releaseSummary, format report.Format) error {
	names := make([]string, len(summaries))
	for i, s := range summaries {
		names[i] = s.Name
	}
	if format != report.Table {
		return report.Data(app.Stdout, format, names)
	}
	for _, name := range names {
		if _, err := fmt.Fprintln(app.Stdout, document.Printable(name)); err != nil {
			return err
		}
	}
	return nil
}

func (app *App) printList(summaries []releaseSummary, format report.Format) error {
	return printTable(app, format, summaries, []string{"NAME", "NAMESPACE", "REVISION", "STATUS", "PACKAGE", "MANAGED BY", "UPDATED"}, func(s releaseSummary) []string {
		return []string{s.Name, s.Namespace, strconv.Itoa(s.Revision), string(s.Status), packageText(s.Package), string(s.ManagedBy), timeText(s.Updated)}
	})
}
