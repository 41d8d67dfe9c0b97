package helmfile

import (
	"fmt"
	"slices"
	"strings"
)

// term is key=value or key!=value. A selector is some terms with commas between, all of which must hold.
type term struct {
	key, value string
	negated    bool
}

func parseSelector(selector string) (terms []term, err error) {
	for text := range strings.SplitSeq(selector, ",") {
		key, value, _ := strings.Cut(text, "=")
		key, negated := strings.CutSuffix(key, "!")
		if !isTermWord(key) || !isTermWord(value) {
			return nil, fmt.Errorf("%q is not a valid selector: write key=value or key!=value, with commas between", selector)
		}
		terms = append(terms, term{key, value, negated})
	}
	return terms, nil
}

func isTermWord(text string) bool { return text != "" && !strings.ContainsAny(text, " =") }

func (t term) holdsFor(labels map[string]string) bool {
	if t.negated {
		return labels[t.key] != t.value
	}
	return labels[t.key] == t.value
}

// contradicts reports whether no labels can meet both terms.
func (t term) contradicts(other term) bool {
	switch {
	case t.key != other.key:
		return false
	case t.negated && other.negated:
		return false
	case t.negated || other.negated:
		return t.value == other.value
	}
	return t.value != other.value
}

// selects reports whether some labels meet one of the selectors. With no selector, all labels do.
// It reads every selector, so that a malformed one is an error even after a match.
func selects(selectors []string, labels map[string]string) (bool, error) {
	selected := len(selectors) == 0
	for _, selector := range selectors {
		terms, err := parseSelector(selector)
		if err != nil {
			return false, err
		}
		fails := func(t term) bool { return !t.holdsFor(labels) }
		if !slices.ContainsFunc(terms, fails) {
			selected = true
		}
	}
	return selected, nil
}

// compatible reports whether one release could meet a selector of each list.
func compatible(some, others []string) bool {
	for _, one := range some {
		for _, other := range others {
			terms, _ := parseSelector(one + "," + other) // A malformed one counts as compatible, so that selects reports it.
			if !hasContradiction(terms) {
				return true
			}
		}
	}
	return false
}

func hasContradiction(terms []term) bool {
	return slices.ContainsFunc(terms, func(t term) bool { return slices.ContainsFunc(terms, t.contradicts) })
}
