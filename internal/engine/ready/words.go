package ready

import (
	"slices"
	"strings"
	"unicode"

	"hull.dev/hull/internal/data/document"
)

// This file knows what most operators mean by the names of their conditions and phases. The guess and the messages go by it.

var (
	// goodConditions are the types of condition that must be true.
	goodConditions = []string{
		"Ready", "Available", "Healthy", "Synced", "Accepted", "Programmed", "ResolvedRefs", "Reconciled", "Succeeded",
	}
	// goodEndings end the type of a condition about one part of an object, such as DatabaseReady. It must not be false.
	goodEndings = []string{
		"ready", "healthy", "synced", "synchronized", "reconciled", "applied", "installed", "deployed", "valid", "succeeded", "success",
		"completed",
	}
	// busyConditions are the types that are true while an object is not as it should be, although it has not failed.
	busyConditions = []string{"Reconciling", "Issuing", "Fallback"}

	failureWords = []string{
		"failed", "failure", "failing", "error", "errors", "errored", "err", "degraded", "invalid", "unhealthy",
		"rejected", "denied", "stalled", "conflicted", "terminal", "aborted", "exceeded", "red",
	}
	progressWords = []string{
		"pending", "waiting", "progress", "progressing", "inprogress", "notready", "unavailable", "yellow", "creating", "provisioning",
		"initializing", "starting", "restarting", "installing", "deploying", "reconciling", "updating", "upgrading", "scaling",
		"stopping", "warn", "warning",
	}
)

// stateByCondition returns what one condition says of its object, or "" if it says nothing bad.
func stateByCondition(c *document.Node) State {
	kind, value, reason := c.GetText("type"), strings.ToLower(c.GetText("status")), c.GetText("reason")
	switch {
	case kind == "NotReady" || namesFailure(kind):
		return stateIf(value == "true", Failed)
	case value == "true":
		return stateIf(slices.Contains(busyConditions, kind), Progressing)
	case value == "false" && namesFailure(reason):
		return Failed
	case slices.Contains(goodConditions, kind):
		return Progressing
	case value == "false":
		return stateIf(hasGoodEnding(kind), Progressing)
	}
	return ""
}

func stateIf(holds bool, state State) State {
	if holds {
		return state
	}
	return ""
}

// stateByPhase returns what a word such as CreateFailed or Provisioning says of its object, or "" if it says nothing bad.
func stateByPhase(phase string) State {
	if namesFailure(phase) {
		return Failed
	}
	words := wordsOf(phase)
	if isNegated(words) {
		return stateIf(hasAny(words, goodEndings), Progressing)
	}
	return stateIf(hasAny(words, progressWords), Progressing)
}

// namesFailure is true of InstallFailed, and not of NoErrors.
func namesFailure(name string) bool {
	words := wordsOf(name)
	return !isNegated(words) && hasAny(words, failureWords)
}

func hasGoodEnding(kind string) bool {
	words := wordsOf(kind)
	if len(words) == 0 || isNegated(words) {
		return false
	}
	return slices.Contains(goodEndings, words[len(words)-1])
}

func isNegated(words []string) bool {
	return hasAny(words, []string{"no", "not"})
}

func hasAny(words, wanted []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

// wordsOf splits CreateFailed, HEALTH_ERR or "in progress" into words in lower case.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}
