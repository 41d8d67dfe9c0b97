package helmfile

import (
	"fmt"
	"slices"
	"strings"
)

// term is k=v or k!=v.
type term struct {
	key, value string
	negated    bool
}

func parseSelector(selector string) (terms []term, err error) {
	for text := range strings.SplitSeq(selector, ",") {
		key, value, found := strings.Cut(text, "=")
		key, negated := strings.CutSuffix(key, "!")
		if !found || key == "" || value == "" || strings.ContainsAny(text, " ") || strings.Contains(value, "=") {
			return nil, fmt.Errorf("%q is no selector: write key=value or key!=value, with commas between", selector)
		}
		terms = append(terms, term{key, value, negated})
	}
	return terms, nil
}

// selects reports whether the labels meet all terms of one of the selectors. No selector takes all.
func selects(selectors []string, labels map[string]string) (bool, error) {
	selected := len(selectors) == 0
	for _, selector := range selectors {
		terms, err := parseSelector(selector)
		if err != nil {
			return false, err
		}
		selected = selected || !slices.ContainsFunc(terms, func(t term) bool { return (labels[t.key] == t.value) == t.negated })
	}
	return selected, nil
}

// compatible reports whether one release could meet a selector of each list.
func compatible(some, others []string) bool {
	contradicts := func(a, b term) bool {
		return a.key == b.key && (!a.negated && !b.negated && a.value != b.value || a.negated != b.negated && a.value == b.value)
	}
	for _, one := range some {
		for _, other := range others {
			terms, _ := parseSelector(one + "," + other) // selects says what is wrong with one.
			if !slices.ContainsFunc(terms, func(a term) bool { return slices.ContainsFunc(terms, func(b term) bool { return contradicts(a, b) }) }) {
				return true
			}
		}
	}
	return false
}
