package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/report"
)

// historyEntry is a public format.
type historyEntry struct {
	Revision    int             `json:"revision"`
	Status      release.Status  `json:"status"`
	Action      release.Action  `json:"action"`
	Package     release.Package `json:"package"`
	Updated     time.Time       `json:"updated"`
	By          string          `json:"by,omitempty"`
	User        string          `json:"user,omitempty"`
	Commit      release.Commit  `json:"commit,omitzero"`
	Description string          `json:"description,omitempty"`
	Reason      string          `json:"reason,omitempty"`
	Logs        []release.Log   `json:"logs,omitempty"`
	Undone      bool            `json:"undone,omitempty"`
	helmRow
}

func newHistory(app *App) *cobra.Command {
	var output report.Format
	var limit uint
	var noLogs bool
	cmd := &cobra.Command{
		Use:     "history RELEASE",
		Aliases: []string{"hist"},
		Short:   "List a release's revisions",
		Example: `  hull history web
  hull history web -n shop --max 5 -o json`,
		Annotations: commonFlags("max output namespace"),
		Args:        arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := app.connect()
			if err != nil {
				return err
			}
			head, err := c.History(cmd.Context(), c.target(args[0]))
			if err != nil {
				return err
			}
			revisions := head.Revisions
			if limit > 0 && limit < uint(len(revisions)) {
				revisions = revisions[len(revisions)-int(limit):]
			}
			return app.printHistory(revisions, output, noLogs)
		},
	}
	cmd.Flags().UintVar(&limit, "max", 0, "list only this `number` of the newest revisions (default all)")
	addHideLogs(cmd.Flags(), &noLogs)
	addTableOutput(cmd, &output)
	return cmd
}

func (app *App) printHistory(revisions []release.Revision, format report.Format, noLogs bool) error {
	entries := make([]historyEntry, len(revisions))
	for i, r := range revisions {
		entries[i] = historyEntry{
			Revision: r.Number, Status: r.Status, Action: r.Action, Package: r.Package, Updated: r.Time,
			By: r.By, User: r.User, Commit: r.Commit,
			Description: r.Description, Reason: r.Reason, Undone: r.Undone, helmRow: asHelmRow(r.Package),
		}
		if !noLogs {
			entries[i].Logs = r.Logs
		}
	}
	header := []string{"REVISION", "STATUS", "ACTION", "PACKAGE", "UPDATED", "BY", "DESCRIPTION"}
	if slices.ContainsFunc(revisions, func(r release.Revision) bool { return r.Package.Source.Digest != "" }) {
		header = append(header, "SOURCE")
	}
	err := printTable(app, format, entries, header, func(e historyEntry) []string {
		remark := strings.Join(strings.Fields(strings.Trim(e.Description+"; "+e.Reason, "; ")), " ")
		if e.Undone {
			remark += " (undone)"
		}
		return []string{
			strconv.Itoa(e.Revision), string(e.Status), string(e.Action), packageText(e.Package), timeText(e.Updated), e.By, remark,
			e.Package.Source.String(),
		}[:len(header)] // SOURCE is there only if some revision was fetched.
	})
	if err != nil || format != report.Table {
		return err
	}
	return app.printFailureLogs(entries)
}

// printFailureLogs prints the logs below the table, where their many lines do not break its rows.
func (app *App) printFailureLogs(entries []historyEntry) error {
	var text strings.Builder
	for _, e := range entries {
		if len(e.Logs) > 0 {
			fmt.Fprintf(&text, "\nRevision %d:\n%s", e.Revision, logsText(e.Logs...))
		}
	}
	_, err := io.WriteString(app.Stdout, printableLines(text.String()))
	return err
}
