package values

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// These limits bound the work of merging, which copies all that a YAML alias expands to.
const (
	// MaxValues is how many values the files that are merged may hold together.
	MaxValues = 500_000
	// MaxDocuments is how many documents one file of values may have.
	MaxDocuments = 100
)

// A Tally counts the values of the trees that go into one merge. Its zero value is ready for use.
type Tally int

// Add refuses the tree that takes the count past MaxValues.
func (t *Tally) Add(tree *document.Node) error {
	for n := range tree.All() {
		*t++
		if *t > MaxValues {
			at := WithoutValue(n.Position())
			return document.Errorf(at, "the values, with their aliases expanded, are more than the limit of %d", MaxValues)
		}
	}
	return nil
}

var errTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", document.MaxDepth)

// height is how many levels lie below a value.
func height(n *document.Node) (levels int) {
	for _, item := range n.Items {
		levels = max(levels, 1+height(item))
	}
	for _, f := range n.Fields {
		levels = max(levels, 1+height(f.Value))
	}
	return levels
}

// checkIndexes bounds the memory that flags such as a[60000]=x can take, since a list is filled up to the given index.
// It reads the flags' text, so that it also protects Helm's parser, which limits each index but not their sum.
// See setIndex in https://github.com/helm/helm/blob/v4.3.2/pkg/strvals/parser.go#L297.
func checkIndexes(args []string) error {
	const limit = 2_000_000
	if len(args) == 0 {
		return nil
	}
	sum := 0
	for _, match := range regexp.MustCompile(`\[(\d+)\][.\[=]`).FindAllStringSubmatch(strings.Join(args, " "), -1) {
		index, _ := strconv.Atoi(match[1]) // Out of range, it gives the largest there is.
		sum += min(index, MaxIndex)
		if sum > limit {
			return fmt.Errorf("the list indexes of the --set flags add up to more than the limit of %d", limit)
		}
	}
	return nil
}
