package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/ready"
)

// reasonUnhealthy is the reason of the condition Ready while an object of the deployed revision has failed.
const reasonUnhealthy = "Unhealthy"

func healthRulesOf(spec hullv1.HullReleaseSpec) (ready.Rules, error) {
	list := make([]ready.Rule, len(spec.Health))
	for i, rule := range spec.Health {
		list[i] = ready.Rule(rule)
	}
	rules, err := ready.NewRules(list)
	if err != nil {
		return ready.Rules{}, fmt.Errorf("spec.%w", err)
	}
	return rules, nil
}

// reportUnhealthy reports a revision that is deployed, though one of its objects has failed. That
// uses up no attempt, since the next ones write nothing. They only look whether the object has recovered.
func (p *pass) reportUnhealthy(ctx context.Context, in input, result *deploy.Result, cause error) error {
	message := oneLine(cause)
	p.announceRevision(result)
	p.announce(ctx, reasonUnhealthy, message)
	return p.report(ctx, func(s status) {
		s.conclude(hullv1.Failed, message)
		s.set(hullv1.Ready, metav1.ConditionFalse, reasonUnhealthy, message)
		p.setRevision(s, in, result)
	})
}

func (p *pass) isUnhealthy() bool { return p.hasReason(hullv1.Ready, reasonUnhealthy) }

// stillUnhealthy returns the error of a release that was unhealthy before this run, which therefore only warns of that.
func stillUnhealthy(result *deploy.Result) error {
	failed := slices.DeleteFunc(slices.Clone(result.NotReady), func(h ready.Health) bool {
		return h.State != ready.Failed || h.By != ready.ShippedRule
	})
	if len(failed) == 0 {
		return nil
	}
	return &deploy.UnhealthyError{Name: result.Name, Revision: result.Revision, Failed: failed}
}

func notReadyMessage(notReady []ready.Health) string {
	parts := make([]string, len(notReady))
	for i, health := range notReady {
		parts[i] = health.String()
	}
	return clip(strings.Join(parts, "; "))
}
