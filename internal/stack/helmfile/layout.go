package helmfile

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// A part is rendered before it is parsed, so its templates see only the state values of the parts before it.
// helmfile refuses any file whose keys are laid out otherwise. hull refuses a template, where a release would get a fallback
// in place of the environment's value. Both look at the text as it is written.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/policy/checker.go.

var landmark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:(bases|environments|releases):|(---)\s*$)`) })

// checkLayout refuses a template whose releases cannot see the values of its environments.
func (l *loader) checkLayout(path, text string) error {
	if !l.isTemplate(path) || !strings.Contains(text, "{{") {
		return nil
	}
	// These are the line of the first of each key, or 0.
	var environments, releases int
	separated := false
	for i, line := range strings.Split(text, "\n") {
		found := landmark().FindStringSubmatch(line)
		if found == nil {
			continue
		}
		number := i + 1
		switch key := found[1] + found[2]; {
		case key == "---":
			separated = environments > 0
			if line != key && environments > 0 {
				l.Warn(fmt.Sprintf("%s:%d: a --- with space after it starts no new part, so what follows sees no new values", path, number))
			}
		case key != "releases" && releases > 0:
			return fmt.Errorf("%s:%d: %s must come before the releases of line %d, so that those see its values",
				path, number, key, releases)
		case key == "environments" && environments == 0:
			environments = number
		case key != "releases" || releases > 0:
		case environments > 0 && !separated:
			return fmt.Errorf("%s:%d: the releases are in one part with the environments of line %d, so they cannot see their values; "+
				"put a line of just --- between the two", path, number, environments)
		default:
			releases = number
		}
	}
	return nil
}
