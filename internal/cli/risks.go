package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/version"

	"hull.dev/hull/internal/engine/risk"
)

// riskFlags are the flags of the commands that report risks. Such a command also takes --policy.
type riskFlags struct {
	failIf      []risk.Kind
	kubeVersion string
}

func (r *riskFlags) registerRisks(flags *pflag.FlagSet) {
	flags.Func("fail-if", "exit with 2 for a risk of these `kinds`, such as dead-value,destroy, or any", r.addKinds)
	flags.Func("kube-version", "also report the APIs that this Kubernetes `version` does not serve", r.setKubeVersion)
}

func (r *riskFlags) addKinds(list string) error {
	for word := range strings.SplitSeq(list, ",") {
		kind := risk.Kind(strings.TrimSpace(word))
		switch {
		case kind == "any":
			r.failIf = append(r.failIf, risk.Kinds...)
		case slices.Contains(risk.Kinds, kind):
			r.failIf = append(r.failIf, kind)
		default:
			return fmt.Errorf("choose from %s, or any", risk.Join(risk.Kinds))
		}
	}
	return nil
}

func (r *riskFlags) setKubeVersion(text string) error {
	if _, err := version.ParseGeneric(text); err != nil {
		return errors.New("a version looks like 1.34")
	}
	r.kubeVersion = text
	return nil
}

// riskOptions returns the options of a workflow. The app must have read the policy.
func (r *riskFlags) riskOptions(app *App) risk.Options {
	return risk.Options{Policy: app.acceptedRisks, KubeVersion: r.kubeVersion}
}

// riskExitError is the exit status that --fail-if asks for. A check that was not made must not pass, and
// must not look like a finding that someone may approve either, so it is an error whatever else was found.
func (r *riskFlags) riskExitError(found risk.Report) error {
	var unchecked []risk.Kind
	for _, u := range found.Unchecked {
		if slices.Contains(r.failIf, u.Kind) && !slices.Contains(unchecked, u.Kind) {
			unchecked = append(unchecked, u.Kind)
		}
	}
	switch {
	case len(unchecked) > 0:
		return fmt.Errorf("--fail-if names %s, which could not be checked in full; the report says why", risk.Join(unchecked))
	case found.Has(r.failIf...):
		return errFindings
	}
	return nil
}

// refusalError is the exit status of a plan that the server refuses. If --fail-if names the
// risks behind all the refusals, those are findings. Otherwise the plan has failed.
func (r *riskFlags) refusalError(app *App, refusal error, causes []risk.Kind, found risk.Report) error {
	isOther := func(kind risk.Kind) bool { return !slices.Contains(r.failIf, kind) }
	verdict := r.riskExitError(found)
	if anyTrue(len(causes) == 0, slices.ContainsFunc(causes, isOther), verdict == nil) {
		return refusal
	}
	app.console.Warn(refusal.Error())
	return verdict
}
