package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/report"
)

type logFlags struct {
	scopeFlags
	auditFlag
	request inspect.LogRequest
	since   string
	output  report.Format
}

func newLog(app *App) *cobra.Command {
	var l logFlags
	cmd := &cobra.Command{
		Use:   "log [RELEASE]",
		Short: "Show what has changed lately, oldest first",
		Long: `Show one timeline of the revisions of Helm and hull, Argo CD's syncs, and the hand edits that still
stand. This only reads, and needs no watcher. With no release it covers the namespace.

Given the cluster's audit log, it also names the people, and shows the edits that were undone.`,
		Example: `  # See what has changed anywhere in the last hour.
  hull log -A
  # See two days of one release, with the people.
  hull log web --since 2d --audit-log audit.log`,
		Annotations: commonFlags("since all-namespaces all audit-log output namespace"),
		Args:        arguments(0, 1),
		RunE:        func(cmd *cobra.Command, args []string) error { return l.run(cmd.Context(), app, args) },
	}
	flags := cmd.Flags()
	l.register(flags)
	l.registerAuditLog(flags)
	flags.StringVar(&l.since, "since", "1h", "how far back to go: a `time` such as 30m, 2d or 2026-05-04T09:00:00Z")
	addHumanManagers(flags, &l.request.Options)
	addOutput(cmd, &l.output, report.Text, report.Markdown, report.JSON)
	return cmd
}

func (l *logFlags) run(ctx context.Context, app *App, args []string) (err error) {
	if l.many() && len(args) > 0 {
		return usagef("--all and -A take no release")
	}
	request := l.request
	if request.Since, err = parseSince(l.since, time.Now()); err != nil {
		return usagef("--since: %v", err)
	}
	logs, err := l.openAuditLogs(app)
	if err != nil {
		return err
	}
	defer logs.close()
	request.AuditLog = logs.reader(app)
	c, err := app.connect()
	if err != nil {
		return err
	}
	request.Namespace = l.namespaceIn(c)
	if len(args) > 0 {
		request.Target = c.target(args[0])
	}
	changes, err := c.Log(ctx, request)
	if changes == nil {
		return err
	}
	return errors.Join(report.Timeline(app.Stdout, *changes, l.output), err)
}

// parseSince reads a time in RFC 3339, a date in UTC, or a duration before now, which may be in days or weeks too.
func parseSince(text string, now time.Time) (time.Time, error) {
	since, err := time.Parse(time.RFC3339, text)
	if err != nil {
		since, err = time.Parse(time.DateOnly, text)
	}
	if err != nil {
		ago, err := model.ParseDuration(text)
		if err != nil {
			return time.Time{}, fmt.Errorf("%q is neither a duration such as 30m or 2d, nor a time such as 2026-05-04T09:00:00Z", text)
		}
		since = now.Add(-time.Duration(ago))
	}
	if !since.Before(now) {
		return time.Time{}, fmt.Errorf("%s is not in the past", text)
	}
	return since.Truncate(time.Second), nil
}
