package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/ready"
	"hull.dev/hull/internal/report"
)

// releaseStatus is a public format.
type releaseStatus struct {
	releaseSummary
	// Reason says why the newest revision failed, even if it was undone.
	Reason   string         `json:"reason,omitempty"`
	LockedBy string         `json:"lockedBy,omitempty"`
	Objects  []ready.Health `json:"objects"`
}

func newStatus(app *App) *cobra.Command {
	var output report.Format
	cmd := &cobra.Command{
		Use:     "status RELEASE",
		Short:   "Show how each object of a release is doing",
		Example: "  hull status web",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := app.connect()
			if err != nil {
				return err
			}
			status, err := c.Status(cmd.Context(), c.target(args[0]))
			if err != nil {
				return err
			}
			return app.printStatus(status, output)
		},
	}
	addTableOutput(cmd, &output)
	return cmd
}

func (app *App) printStatus(status *deploy.Status, format report.Format) error {
	head := status.Release
	s := releaseStatus{releaseSummary: summarize(head), Reason: head.Newest().Reason, Objects: status.Objects}
	if head.Lock != nil {
		s.LockedBy = head.Lock.String()
	}
	if format != report.Table {
		return report.Data(app.Stdout, format, s)
	}

	text := fmt.Sprintf("Release %s in namespace %s is %s: revision %d, %s, managed by %s.\n", s.Name, s.Namespace, s.Status, s.Revision, packageText(s.Package), s.ManagedBy)
	if s.Reason != "" {
		text += fmt.Sprintf("Revision %d is %s: %s\n", head.Newest().Number, head.Newest().Status, s.Reason)
	}
	if s.LockedBy != "" {
		text += "It is locked by " + s.LockedBy + ".\n"
	}
	if _, err := fmt.Fprintln(app.Stdout, printableLines(text)); err != nil {
		return err
	}
	rows := make([][]string, len(s.Objects))
	for i, health := range s.Objects {
		rows[i] = []string{health.Ref.String(), health.Namespace, string(health.State), health.Message}
	}
	return report.Columns(app.Stdout, []string{"OBJECT", "NAMESPACE", "HEALTH", "DETAIL"}, rows)
}
