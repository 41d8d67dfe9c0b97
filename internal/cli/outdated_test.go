package cli

import (
	"errors"
	"testing"

	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/outdated"
)

func TestExitStatusOfOutdated(t *testing.T) {
	newer := func(status outdated.Status, found risk.Report) outdated.Release {
		return outdated.Release{Latest: new("2.0.0"), Status: status, Report: found}
	}
	dead := risk.Report{Risks: []risk.Risk{{Kind: risk.DeadValue}}}
	flags := []outdatedFlags{
		{},
		{findings: findingFlags{detailedExitCode: true}},
		{riskFlags: riskFlags{failIf: []risk.Kind{risk.DeadValue}}, findings: findingFlags{detailedExitCode: true}},
	}
	for name, c := range map[string]struct {
		release outdated.Release
		// want is for no flag, for --detailed-exitcode, and for that with --fail-if dead-value.
		want [3]int
	}{
		"no source":            {outdated.Release{Status: outdated.NoSource}, [3]int{0, 0, 0}},
		"no answer":            {outdated.Release{Status: outdated.Failed}, [3]int{1, 1, 1}},
		"safe":                 {newer(outdated.Safe, risk.Report{}), [3]int{0, 2, 0}},
		"that risk":            {newer(outdated.Risky, dead), [3]int{0, 2, 2}},
		"another risk":         {newer(outdated.Risky, risk.Report{Risks: []risk.Risk{{Kind: risk.Destroy}}}), [3]int{0, 2, 0}},
		"that kind unchecked":  {newer(outdated.PartlyChecked, risk.Report{Unchecked: []risk.Unchecked{{Kind: risk.DeadValue}}}), [3]int{0, 2, 1}},
		"does not render":      {newer(outdated.Unchecked, risk.Report{}), [3]int{0, 2, 1}},
		"refused":              {newer(outdated.Refused, risk.Report{}), [3]int{0, 2, 1}},
		"refused for the risk": {newer(outdated.Refused, dead), [3]int{0, 2, 2}},
	} {
		var got [3]int
		for i, o := range flags {
			err := o.exitError(outdated.NewReport([]outdated.Release{c.release}))
			if errors.Is(err, errFindings) {
				got[i] = 2
			} else if err != nil {
				got[i] = 1
			}
		}
		if got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
