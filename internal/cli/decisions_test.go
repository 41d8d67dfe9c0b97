package cli

import (
	"errors"
	"slices"
	"testing"
)

func TestExitStatusOfAComparison(t *testing.T) {
	for name, c := range map[string]struct {
		comparison
		detailed bool
		want     int
	}{
		"a difference alone":                  {comparison{differs: true}, false, 0},
		"--detailed-exitcode":                 {comparison{differs: true}, true, 2},
		"--detailed-exitcode, nothing found":  {comparison{}, true, 0},
		"--fail-on matches":                   {comparison{differs: true, hasFailOn: true, matchesFailOn: true}, false, 2},
		"--fail-on beats --detailed-exitcode": {comparison{differs: true, hasFailOn: true}, true, 0},
		"undecided, and no check":             {comparison{undecided: true}, false, 0},
		"undecided under --detailed-exitcode": {comparison{undecided: true}, true, 1},
		"undecided under --fail-on":           {comparison{undecided: true, hasFailOn: true, matchesFailOn: true}, false, 1},
	} {
		got := 0
		if err := (&findingFlags{detailedExitCode: c.detailed}).exitError(c.comparison); errors.Is(err, errFindings) {
			got = 2
		} else if err != nil {
			got = 1
		}
		if got != c.want {
			t.Errorf("%s: exits with %d, want %d", name, got, c.want)
		}
	}
}

func TestFiltersSelectTests(t *testing.T) {
	tests := []string{"smoke.yaml", "smoke-db.yaml", "load.yaml"}
	for _, c := range []struct{ filters, want []string }{
		{nil, tests},
		{[]string{"smoke"}, []string{"smoke.yaml"}},
		{[]string{"smoke*", "!*-db"}, []string{"smoke.yaml"}},
		{[]string{"name=load.yaml", "smoke"}, []string{"smoke.yaml", "load.yaml"}},
		{[]string{"!name=load"}, []string{"smoke.yaml", "smoke-db.yaml"}},
	} {
		got := slices.DeleteFunc(slices.Clone(tests), func(test string) bool { return !matchesFilters(c.filters, test) })
		if !slices.Equal(got, c.want) {
			t.Errorf("%q selects %q, want %q", c.filters, got, c.want)
		}
	}
}
