package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/report"
)

// releaseStatus is a public format.
type releaseStatus struct {
	releaseSummary
	helmRevision
	// Context is set only in a stack, for a release whose helmfile names one.
	Context string `json:"context,omitempty"`
	// failed is the revision that Reason is about: the one that was asked for if that failed, and otherwise the newest.
	failed release.Revision
	// Reason says why it failed, even if it was undone.
	Reason string `json:"reason,omitempty"`
	// Logs are those of the containers that made it fail.
	Logs []release.Log `json:"logs,omitempty"`
	// Refused is a later upgrade that failed before its first write, and so made no revision.
	Refused  *release.RefusedUpgrade `json:"refused,omitempty"`
	LockedBy string                  `json:"lockedBy,omitempty"`
	Healthy  bool                    `json:"healthy"`
	Objects  []ready.Health          `json:"objects"`
}

type statusFlags struct {
	scopeFlags
	policyFlag
	output                            report.Format
	revision                          int
	files                             []string
	showDescription, detailedExitCode bool
	noLogs                            bool
}

func newStatus(app *App) *cobra.Command {
	var s statusFlags
	cmd := &cobra.Command{
		Use:   "status [RELEASE]",
		Short: "Show whether each object of a release is ready",
		Example: `  hull status web
  # Exit with 2 if any release of the cluster is not healthy.
  hull status -A --detailed-exitcode
  # Try a policy's health rules on saved objects, with no cluster.
  hull status -f objects.yaml --policy policy.yaml`,
		Annotations: commonFlags("namespace all all-namespaces revision file policy detailed-exitcode output"),
		Args:        arguments(0, 1),
		RunE:        func(cmd *cobra.Command, args []string) error { return s.run(cmd.Context(), app, args) },
	}
	flags := cmd.Flags()
	flags.IntVar(&s.revision, "revision", 0, "show the objects of this revision `number` (default the current one)")
	flags.StringArrayVarP(&s.files, "file", "f", nil, "judge the objects in this `file` or -, with no cluster (repeatable)")
	s.register(flags)
	s.registerHealthPolicy(flags)
	rarely(flags, func(flags *pflag.FlagSet) {
		flags.BoolVar(&s.showDescription, "show-desc", false, "print the revision's description first")
		addAlways(flags, "show-resources", "status lists the objects; hull list does not")
	})
	s.registerReport(cmd)
	return cmd
}

// registerReport adds the flags that hull stack status has too.
func (s *statusFlags) registerReport(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.detailedExitCode, "detailed-exitcode", false,
		"exit with 2 unless the last change succeeded and every object is ready")
	addHideLogs(cmd.Flags(), &s.noLogs)
	addTableOutput(cmd, &s.output)
}

func (s *statusFlags) run(ctx context.Context, app *App, args []string) error {
	asksForOne := anyTrue(len(args) > 0, s.revision != 0, s.showDescription)
	switch {
	case s.files != nil && anyTrue(asksForOne, s.many()):
		return usagef("-f takes no release, --all, -A, --revision or --show-desc")
	case s.files != nil:
		return s.judgeFiles(app)
	case !s.many() && len(args) == 0:
		return usagef("an argument is missing: name a release, or pass --all, -A or -f")
	case s.many() && asksForOne:
		return usagef("--all and -A take no release, --revision or --show-desc")
	}
	if err := s.readHealthRules(app); err != nil {
		return err
	}
	c, err := app.connect()
	if err != nil {
		return err
	}
	if s.many() {
		all, err := c.StatusAll(ctx, s.namespaceIn(c))
		if err != nil && len(all) == 0 {
			return err
		}
		rows := make([]releaseStatus, len(all))
		for i, status := range all {
			rows[i] = s.statusOf(status)
		}
		printErr := s.printAll(app, rows)
		return cmp.Or(printErr, err, s.exitError(rows...))
	}
	status, err := c.Status(ctx, c.target(args[0]), s.revision)
	if err != nil {
		return err
	}
	if s.showDescription && s.output == report.Table {
		if err := app.say("DESCRIPTION: %s", helm.Description(status.Revision)); err != nil {
			return err
		}
	}
	shown := s.statusOf(status)
	if err := app.printStatus(shown, s.output); err != nil {
		return err
	}
	return s.exitError(shown)
}

// exitError returns errFindings if hull is to exit with 2.
func (s *statusFlags) exitError(all ...releaseStatus) error {
	if s.detailedExitCode && slices.ContainsFunc(all, func(status releaseStatus) bool { return !status.Healthy }) {
		return errFindings
	}
	return nil
}

func (s *statusFlags) printAll(app *App, rows []releaseStatus) error {
	header := []string{"NAME", "NAMESPACE", "REVISION", "STATUS", "MANAGED BY", "READY", "DETAIL"}
	if !slices.ContainsFunc(rows, func(row releaseStatus) bool { return row.Context != "" }) {
		return printTable(app, s.output, rows, header, releaseStatus.cells)
	}
	return printTable(app, s.output, rows, slices.Insert(header, 2, "CONTEXT"), func(row releaseStatus) []string {
		return slices.Insert(row.cells(), 2, row.Context)
	})
}

func (s releaseStatus) cells() []string {
	if s.Revision == 0 { // It is a release of a stack, and has no record that could be read.
		return []string{s.Name, s.Namespace, "", string(s.Status), "", "", ""}
	}
	notReady := (&inspect.Status{Objects: s.Objects}).NotReady()
	detail := ""
	if len(notReady) > 0 {
		detail = notReady[0].Ref.String() + ": " + cmp.Or(notReady[0].Message, string(notReady[0].State))
	}
	readyCount := fmt.Sprintf("%d/%d", len(s.Objects)-len(notReady), len(s.Objects))
	return []string{s.Name, s.Namespace, strconv.Itoa(s.Revision), string(s.Status), s.ManagedBy.Name, readyCount, detail}
}

func (s *statusFlags) statusOf(status *inspect.Status) releaseStatus {
	head := status.Release
	failed := *head.Newest()
	if s.revision != 0 && status.Revision.Reason != "" {
		failed = status.Revision
	}
	shown := releaseStatus{
		failed:         failed,
		releaseSummary: summarize(head, status.Revision), helmRevision: asHelmRevision(status.Revision, status.Notes),
		Reason: failed.Reason, Refused: head.Refused, Objects: status.Objects, Healthy: status.Healthy(),
	}
	shown.Info.FirstDeployed = head.Revisions[0].Time
	if head.Lock != nil {
		shown.LockedBy = head.Lock.String()
	}
	if !s.noLogs {
		shown.Logs = failed.Logs
	}
	return shown
}

func (app *App) printStatus(s releaseStatus, format report.Format) error {
	if format != report.Table {
		return report.Data(app.Stdout, format, s)
	}

	text := fmt.Sprintf("Release %s in namespace %s is %s: revision %d, %s, managed by %s.\n", s.Name, s.Namespace, s.Status,
		s.Revision, packageText(s.Package), s.ManagedBy)
	if from := s.Package.Source; from.Digest != "" {
		text += fmt.Sprintf("It came from %s.\n", from)
	}
	if s.Reason != "" {
		state := string(s.failed.Status)
		if s.failed.Undone {
			state += ", and was undone"
		}
		text += fmt.Sprintf("Revision %d is %s: %s\n", s.failed.Number, state, s.Reason) + logsText(s.Logs...)
	}
	if s.Refused != nil {
		text += fmt.Sprintf("An upgrade was refused at %s: %s\n", s.Refused.Time.Format(time.RFC3339), s.Refused.Reason)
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
