package ready

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// summary is a field of a status that sums up how the object, or a part of it, is doing.
type summary struct {
	// path starts below status, as in applicationState.state.
	path, text string
	// state is empty if the field says nothing bad.
	state State
}

// summariesOf returns the fields that are named like phase, currentState or health, the booleans ready and healthy, and a count of
// ready replicas that falls short. It looks into maps. It leaves out lists, since those often hold a history.
func summariesOf(o object.Object) []summary {
	const depth = 3
	status := o.Get("status")
	if status.Is(document.String) {
		return []summary{{"status", status.Text, stateByPhase(status.Text)}}
	}
	found := phasesIn(status, "", depth)
	for _, key := range []string{"ready", "healthy", "readyToUse"} {
		if status.GetText(key) == "false" {
			found = append(found, summary{key, "false", Progressing})
		}
	}
	up, isCounted := status.Get("readyReplicas").Int()
	if isCounted && up < o.Number("status", "replicas") {
		found = append(found, summary{"readyReplicas", status.GetText("readyReplicas") + " of " + status.GetText("replicas"), Progressing})
	}
	return found
}

func phasesIn(n *document.Node, prefix string, depth int) (found []summary) {
	for _, f := range n.Entries() {
		words := wordsOf(f.Key)
		switch {
		case len(words) == 0 || isNotAboutNow(words[0]):
		case f.Value.Is(document.String) && isPhaseName(words[len(words)-1]):
			found = append(found, summary{prefix + f.Key, strings.TrimSpace(f.Value.Text), stateByPhase(f.Value.Text)})
		case depth > 1:
			found = append(found, phasesIn(f.Value, prefix+f.Key+".", depth-1)...)
		}
	}
	return found
}

func isPhaseName(lastWord string) bool {
	return slices.Contains([]string{"phase", "state", "status", "health"}, lastWord)
}

func isNotAboutNow(firstWord string) bool {
	return slices.Contains([]string{"last", "previous", "history", "desired"}, firstWord)
}
