package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/sys/markup"
	"hull.dev/hull/internal/web"
)

const failOnUsage = "exit with 2 only if these `paths` differ (repeatable)"

// findingFlags are the flags of the commands that report differences.
type findingFlags struct {
	detailedExitCode, noColor bool
}

func (f *findingFlags) register(flags *pflag.FlagSet, app *App) {
	flags.BoolVar(&f.detailedExitCode, "detailed-exitcode", false, "exit with 2 if anything differs")
	flags.BoolVar(&f.noColor, "no-color", false, "never use colour")
	flags.BoolVar(&app.console.masker.ShowSecrets, "show-secrets", false, "print secrets, which are masked by default")
}

func (f *findingFlags) color(app *App) bool {
	switch {
	case f.noColor, app.color == "never":
		return false
	case app.color == "always":
		return os.Getenv("NO_COLOR") == ""
	}
	return markup.WantsColor(app.Stdout)
}

// comparison holds the facts about a diff, a plan or a drift report that decide the exit status.
type comparison struct {
	differs bool
	// hasFailOn says that --fail-on was given, and matchesFailOn that a difference is at one of its paths.
	hasFailOn, matchesFailOn bool
	// undecided says that a field depends on a secret that this run could not decrypt.
	undecided bool
}

// exitError returns errFindings if hull is to exit with 2. --fail-on takes precedence over --detailed-exitcode.
func (f *findingFlags) exitError(c comparison) error {
	// A CI check must not succeed on a comparison that may have missed a change.
	isCheck := c.hasFailOn || f.detailedExitCode
	if isCheck && c.undecided {
		return errors.New("without the keys, hull cannot tell whether fields that depend on secrets have changed; use a trusted run")
	}
	switch {
	case c.matchesFailOn:
		return errFindings
	case c.hasFailOn:
		return nil
	case c.differs && f.detailedExitCode:
		return errFindings
	}
	return nil
}

// worstExit joins the verdicts of two checks. One that could not be made outweighs one that has found something.
func worstExit(first, second error) error {
	if errors.Is(first, errFindings) {
		return cmp.Or(second, first)
	}
	return cmp.Or(first, second)
}

// driftExitError is exitError for a drift report. An incomplete report is an error, whatever the flags say.
func (f *findingFlags) driftExitError(found drift.Report, options drift.Options) error {
	if found.Summary.Unknown > 0 {
		return fmt.Errorf("%d object(s) could not be read, so the report is incomplete", found.Summary.Unknown)
	}
	return f.exitError(comparison{
		differs: found.Differs, undecided: found.Undecided(),
		hasFailOn: len(options.FailOn) > 0, matchesFailOn: found.MatchesFailOn,
	})
}

// notePodsUnchecked says why pods could not be checked, if there is a reason.
func (app *App) notePodsUnchecked(why string) {
	if why != "" {
		app.console.Note(inspect.PodsUncheckedNote(why))
	}
}

func (f *findingFlags) printDrift(app *App, found drift.Report, format report.Format) error {
	app.notePodsUnchecked(found.PodsUnchecked())
	if format == report.HTML {
		return web.DriftFile(app.Stdout, found)
	}
	return report.Drift(app.Stdout, found, format, f.color(app))
}
