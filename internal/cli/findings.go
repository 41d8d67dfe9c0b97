package cli

import (
	"io"

	"github.com/spf13/pflag"

	"hull.dev/hull/internal/markup"
)

const failOnUsage = "exit with 2 only for a difference at these `paths` (repeatable)"

// findingFlags are the flags of the commands that report differences.
type findingFlags struct {
	detailedExitCode, noColor bool
}

func (f *findingFlags) register(flags *pflag.FlagSet, showSecrets *bool) {
	flags.BoolVar(&f.detailedExitCode, "detailed-exitcode", false, "exit with 2 if anything differs")
	flags.BoolVar(&f.noColor, "no-color", false, "never use colour")
	flags.BoolVar(showSecrets, "show-secrets", false, "print the values of Secrets")
}

func (f *findingFlags) color(out io.Writer) bool { return !f.noColor && markup.WantsColor(out) }

// verdict gives errFindings if the flags ask for it. Where --fail-on sets a gate, only that counts.
func (f *findingFlags) verdict(differs, hasGate, gated bool) error {
	if gated || differs && f.detailedExitCode && !hasGate {
		return errFindings
	}
	return nil
}
