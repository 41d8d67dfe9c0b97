package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"hull.dev/hull/internal/engine/drift"
)

// policyFlag is --policy.
type policyFlag struct {
	policyFile string
}

func (p *policyFlag) registerPolicy(flags *pflag.FlagSet) {
	flags.StringVar(&p.policyFile, "policy", "", "a `file` that lists accepted drift (default $HULL_POLICY)")
}

// readPolicy puts the policy's current entries in the options, and warns of those that have expired.
func (p *policyFlag) readPolicy(app *App, options *drift.Options) error {
	if p.policyFile == "" {
		return nil
	}
	file, err := app.localFiles(p.policyFile)
	if err != nil {
		return fmt.Errorf("read the policy: %w", err)
	}
	policy, err := drift.ParsePolicy(file.Name, file.Data)
	inForce, expired := policy.On(time.Now())
	for _, entry := range expired {
		app.console.Warn(fmt.Sprintf("%s has expired: its last day was %s", entry, entry.Until))
	}
	options.Policy = inForce
	if p.policyFile != "-" { // The commands that hull offers repeat --policy, and standard input cannot be read again.
		options.PolicyFile = p.policyFile
	}
	return err
}

// warnOfUnusedEntries names the entries of a policy that accept nothing. One policy may serve many releases,
// so the entries for releases outside the report get only one note together.
func (app *App) warnOfUnusedEntries(policy drift.Policy, found drift.Report) {
	var others []string
	for _, entry := range found.Unused(policy) {
		if slices.ContainsFunc(found.Releases, func(r drift.Release) bool { return entry.IsFor(r.Namespace, r.Name) }) {
			app.console.Warn(fmt.Sprintf("%s matches nothing", entry))
		} else {
			others = append(others, entry.String())
		}
	}
	if len(others) > 0 {
		app.console.Note("These entries match nothing here, since they are for other releases: " + strings.Join(others, ", "))
	}
}
