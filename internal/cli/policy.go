package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/engine/risk"
)

// policyFlag is --policy.
type policyFlag struct {
	policyFile string
}

func (p *policyFlag) registerPolicy(flags *pflag.FlagSet) {
	flags.StringVar(&p.policyFile, "policy", "", "a `file` that lists accepted drift and risks, and health rules (default $HULL_POLICY)")
}

// registerHealthPolicy is for a command that looks for no drift.
func (p *policyFlag) registerHealthPolicy(flags *pflag.FlagSet) {
	flags.StringVar(&p.policyFile, "policy", "", "a `file` with health rules (default $HULL_POLICY)")
}

// loadPolicy returns all entries and the health rules of the policy. With no policy, both are empty.
func (p *policyFlag) loadPolicy(app *App) (drift.PolicyFile, ready.Rules, error) {
	if p.policyFile == "" {
		return drift.PolicyFile{}, ready.Rules{}, nil
	}
	file, err := app.localFiles(p.policyFile)
	if err != nil {
		return drift.PolicyFile{}, ready.Rules{}, fmt.Errorf("read the policy: %w", err)
	}
	parsed, err := drift.ParsePolicyFile(file.Name, file.Data)
	if err != nil {
		return drift.PolicyFile{}, ready.Rules{}, err
	}
	rules, err := ready.ParseRules(parsed.Health)
	return parsed, rules, cmp.Or(risk.CheckPolicy(parsed.Risks), err)
}

// readHealthRules is readPolicy for a command that looks for no drift.
func (p *policyFlag) readHealthRules(app *App) (err error) {
	_, app.health, err = p.loadPolicy(app)
	return err
}

// readPolicy puts the policy's current entries for drift in the options, and those for risks in the app.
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
	app.acceptedRisks = app.entriesInForce(policy.Risks)
	options.Policy = app.entriesInForce(policy.Accept)
	if p.policyFile != "-" { // The commands that hull offers repeat --policy, and standard input cannot be read again.
		options.PolicyFile = p.policyFile
	}
	return nil
}

// entriesInForce leaves out the entries that have expired, and warns of each.
func (app *App) entriesInForce(policy drift.Policy) drift.Policy {
	inForce, expired := policy.On(time.Now())
	for _, entry := range expired {
		app.console.Warn(fmt.Sprintf("%s has expired: its last day was %s", entry, entry.Until))
	}
	return inForce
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
