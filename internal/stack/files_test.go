package stack

import (
	"strings"
	"testing"
)

func TestAPrepareHookBeginsAStage(t *testing.T) {
	const prepares = "hooks: [{events: [prepare], command: make}]"
	for want, files := range map[string][]string{
		"a b c":     {"{name: a}", "{name: b}", "{name: c, hooks: [{events: [presync, cleanup], command: make}]}"},
		"d e":       {"{name: d, " + prepares + "}", "{name: e}"},
		"a | b c d": {"{name: a}", "{name: b}, {name: c, " + prepares + "}", "{name: d}"},
		"a gone":    {"{name: a}", "{name: gone, installed: false, " + prepares + "}"},
	} {
		s := runnerFor(t, "", files...)
		var stages []string
		for _, turn := range turnsOf(s.Files, chosenBy(t, s)) {
			if turn.beginsStage {
				stages = append(stages, names(turn.stage))
			}
		}
		if got := strings.Join(stages, " | "); got != want {
			t.Errorf("got the stages %q, want %q", got, want)
		}
	}
}
