package cli

import (
	"context"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/stack"
	"hull.dev/hull/internal/stack/helmfile"
)

// lockedRow is a public format.
type lockedRow struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Chart     string `json:"chart"`
	Wanted    string `json:"wanted"`
	Locked    string `json:"locked"`
	// Previous is the version that the old lock gave the release, if it gave one.
	Previous string `json:"previous,omitempty"`
	LockFile string `json:"lockFile"`
}

func (s *stackFlags) newDeps(app *App) *cobra.Command {
	var output report.Format
	cmd := s.command(app, &cobra.Command{
		Use:   "deps",
		Short: "Lock the newest allowed version of each chart",
		Long: `Write the lock file of each helmfile, in helmfile's own format, and update the dependencies of
local charts. Later runs of hull and of helmfile use the locked versions. This needs no cluster.`,
		Example: `  hull stack deps
  # Renew one release's version, and keep the others.
  hull stack deps -l name=web`,
		Annotations: commonFlags("file environment selector output"),
	}, func(ctx context.Context, r *stack.Runner) error {
		renewed, err := r.Deps(ctx)
		if err != nil {
			return err
		}
		return app.printLocks(renewed, output)
	})
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if s.untrusted {
			return usagef("deps writes the files that the helmfile names, so it cannot go with --untrusted")
		}
		helmfile.IgnoreLocks()
		return nil
	}
	addTableOutput(cmd, &output)
	return cmd
}

func (app *App) printLocks(locks []*helmfile.Renewal, output report.Format) error {
	masked := app.console.masker.Text // A helmfile's templates can put a decrypted secret anywhere.
	rows := []lockedRow{}
	for _, lock := range locks {
		if lock.Changed() {
			app.console.Note("Wrote " + lock.Path + ".")
		} else {
			app.console.Note(lock.Path + " is up to date.")
		}
		for _, pin := range lock.Pins {
			rows = append(rows, lockedRow{
				Name: pin.Name, Namespace: pin.Namespace, Chart: masked(pin.Chart), Wanted: masked(pin.Constraint()),
				Locked: masked(pin.Locked), Previous: masked(pin.Previous), LockFile: masked(lock.Path),
			})
		}
	}
	if len(rows) == 0 {
		app.console.Note("There is nothing to lock. A lock has only the charts from its helmfile's own repositories.")
		if output == report.Table {
			return nil
		}
	}
	header := []string{"NAME", "NAMESPACE", "CHART", "WANTED", "LOCKED", "PREVIOUS"}
	return printTable(app, output, rows, header, func(row lockedRow) []string {
		return []string{row.Name, row.Namespace, row.Chart, row.Wanted, row.Locked, row.Previous}
	})
}
