package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/stack"
)

// notInstalled is the status of a release that the helmfile wants, and the cluster lacks.
const notInstalled release.Status = "not-installed"

func (s *stackFlags) newStatus(app *App) *cobra.Command {
	var status statusFlags
	cmd := s.command(app, &cobra.Command{
		Use:   "status",
		Short: "Show whether each release of the helmfile is installed and ready",
		Long: `Show the health of each release that the helmfile wants installed. This writes nothing to the
cluster, renders no chart, and works on the releases that helmfile installed.`,
		Example: `  hull stack status -e production
  # Exit with 2 if any of these releases is missing or not healthy.
  hull stack status -l tier=web --detailed-exitcode`,
		Annotations: commonFlags("file environment selector policy detailed-exitcode output"),
	}, func(ctx context.Context, r *stack.Runner) error {
		all, err := r.Status(ctx)
		if all == nil {
			return err
		}
		rows := make([]releaseStatus, len(all))
		for i, one := range all {
			rows[i] = status.rowOf(one)
		}
		printErr := status.printAll(app, rows)
		return cmp.Or(printErr, err, status.exitError(rows...))
	})
	status.registerReport(cmd)
	s.registerHealthPolicy(cmd.Flags())
	return cmd
}

// rowOf describes a release of a stack, which may have no record.
func (s *statusFlags) rowOf(health stack.Health) releaseStatus {
	row := releaseStatus{Objects: []ready.Health{}}
	row.Name, row.Namespace = health.Name, health.Namespace
	switch {
	case health.Status != nil:
		row = s.statusOf(health.Status)
	case health.Unreadable:
		row.Status = unreadable
	default:
		row.Status = notInstalled
	}
	row.Context = health.Context
	return row
}
