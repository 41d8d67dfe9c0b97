package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/ready"
)

// policyFlag is --policy.
type policyFlag struct {
	policyFile string
}

func (p *policyFlag) registerPolicy(flags *pflag.FlagSet) {
	flags.StringVar(&p.policyFile, "policy", "", "a `file` that lists accepted drift and health rules (default $HULL_POLICY)")
}

// registerHealthPolicy is for a command that looks for no drift.
func (p *policyFlag) registerHealthPolicy(flags *pflag.FlagSet) {
	flags.StringVar(&p.policyFile, "policy", "", "a `file` with health rules (default $HULL_POLICY)")
}

// loadPolicy returns all entries and the health rules of the policy. With no policy, both are empty.
func (p *policyFlag) loadPolicy(app *App) (drift.Policy, ready.Rules, error) {
	if p.policyFile == "" {
		return nil, ready.Rules{}, nil
	}
	file, err := app.localFiles(p.policyFile)
	if err != nil {
		return nil, ready.Rules{}, fmt.Errorf("read the policy: %w", err)
	}
	parsed, err := drift.ParsePolicyFile(file.Name, file.Data)
	if err != nil {
		return nil, ready.Rules{}, err
	}
	rules, err := ready.ParseRules(parsed.Health)
	return parsed.Accept, rules, err
}

// readHealthRules is readPolicy for a command that looks for no drift.
func (p *policyFlag) readHealthRules(app *App) (err error) {
	_, app.health, err = p.loadPolicy(app)
	return err
}

// readPolicy puts the policy's current entries in the options, and warns of those that have expired.
// Each cluster that the app connects to afterwards gets the policy's health rules.
func (p *policyFlag) readPolicy(app *App, options *drift.Options) error {
	if p.policyFile == "" {
		return nil
	}
	policy, rules, err := p.loadPolicy(app)
	if err != nil {
		return err
	}
	app.health = rules
	inForce, expired := policy.On(time.Now())
	for _, entry := range expired {
		app.console.Warn(fmt.Sprintf("%s has expired: its last day was %s", entry, entry.Until))
	}
	options.Policy = inForce
	if p.policyFile != "-" { // The commands that hull offers repeat --policy, and standard input cannot be read again.
		options.PolicyFile = p.policyFile
	}
	return nil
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
