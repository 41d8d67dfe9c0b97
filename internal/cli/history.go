package cli

import (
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
	Description string          `json:"description,omitempty"`
	Reason      string          `json:"reason,omitempty"`
	Undone      bool            `json:"undone,omitempty"`
}

func newHistory(app *App) *cobra.Command {
	var output report.Format
	cmd := &cobra.Command{
		Use:     "history RELEASE",
		Short:   "List a release's revisions",
		Example: "  hull history web",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := app.connect()
			if err != nil {
				return err
			}
			head, err := c.History(cmd.Context(), c.target(args[0]))
			if err != nil {
				return err
			}
			return app.printHistory(head.Revisions, output)
		},
	}
	addTableOutput(cmd, &output)
	return cmd
}

func (app *App) printHistory(revisions []release.Revision, format report.Format) error {
	entries, rows := make([]historyEntry, len(revisions)), make([][]string, len(revisions))
	for i, r := range revisions {
		entries[i] = historyEntry{r.Number, r.Status, r.Action, r.Package, r.Time, r.By, r.Description, r.Reason, r.Undone}
		remark := strings.Join(strings.Fields(strings.Trim(r.Description+"; "+r.Reason, "; ")), " ")
		if r.Undone {
			remark += " (undone)"
		}
		rows[i] = []string{strconv.Itoa(r.Number), string(r.Status), string(r.Action), packageText(r.Package), timeText(r.Time), r.By, remark}
	}
	if format != report.Table {
		return report.Data(app.Stdout, format, entries)
	}
	return report.Columns(app.Stdout, []string{"REVISION", "STATUS", "ACTION", "PACKAGE", "UPDATED", "BY", "DESCRIPTION"}, rows)
}
