package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"hull.dev/hull/internal/engine/drift"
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
	flags.BoolVar(&app.console.masker.Lifted, "show-secrets", false, "print secrets, which are masked by default")
}

func (f *findingFlags) color(app *App) bool {
	if app.color == "always" {
		return !f.noColor && os.Getenv("NO_COLOR") == ""
	}
	return !f.noColor && app.color != "never" && markup.WantsColor(app.Stdout)
}

// verdict gives errFindings if the flags ask for it. Where --fail-on sets a gate, only that counts.
func (f *findingFlags) verdict(differs, hasGate, gated bool) error {
	if gated || differs && f.detailedExitCode && !hasGate {
		return errFindings
	}
	return nil
}

// checkDecided keeps a gate from passing what a comparison without keys may have missed.
func (f *findingFlags) checkDecided(undecided, hasGate bool) error {
	if undecided && (hasGate || f.detailedExitCode) {
		return errors.New("without the keys, hull cannot tell whether what depends on a secret has changed; check this with a trusted run")
	}
	return nil
}

// judge is the verdict on a report of drift.
func (f *findingFlags) judge(found drift.Report, options drift.Options) error {
	if found.Summary.Unknown > 0 {
		return fmt.Errorf("%d object(s) could not be read, so the report is incomplete", found.Summary.Unknown)
	}
	hasGate := len(options.FailOn) > 0
	return cmp.Or(f.checkDecided(found.Undecided(), hasGate), f.verdict(found.Differs, hasGate, found.Gated))
}

func (f *findingFlags) printDrift(app *App, found drift.Report, format report.Format) error {
	if format == report.HTML {
		return web.DriftFile(app.Stdout, found)
	}
	return report.Drift(app.Stdout, found, format, f.color(app))
}
