package expr

import (
	"fmt"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// The limits keep a single call from using much memory or time before the host
// has had the chance to refuse it. docs/reference/functions.md lists them.
const (
	maxNesting       = 100    // parentheses, calls and negations inside each other
	maxTerms         = 10_000 // operands and calls in one expression
	maxTemplateDepth = 16     // include and tpl inside each other

	maxText       = 16 << 20  // bytes of text in one result
	maxValues     = 1_000_000 // values in one result, at any depth
	maxDigits     = 400       // a number's digits, and the size of its exponent
	maxWidth      = 4096      // a width or precision in printf
	maxGlobGroups = 4         // {a,b} groups in a glob, whose alternatives multiply
	maxGlobCommas = 64

	maxRandom          = 65_536 // characters or bytes from one call
	maxBcryptCost      = 14
	minRSABits         = 1024
	maxRSABits         = 8192
	maxCertificateDays = 36_500
)

var (
	errTooMuchText   = fmt.Errorf("the text would exceed the limit of %d MiB", maxText>>20)
	errTooManyValues = fmt.Errorf("the data would exceed the limit of %d values", maxValues)
	errTooDeep       = fmt.Errorf("the data would nest deeper than the limit of %d levels", document.MaxDepth)
)

// checkText refuses a text of base + count*each bytes, without overflowing.
func checkText(base, count, each int) error {
	if base > maxText {
		return errTooMuchText
	}
	if each > 0 && count > (maxText-base)/each {
		return errTooMuchText
	}
	return nil
}

// extent is the size of a tree as it would be printed, where a shared subtree
// counts each time. Measuring stops at the first limit, so it is always quick.
type extent struct {
	values, bytes int
	// indent is how many bytes each level of nesting adds to a line.
	indent int
}

func (e *extent) add(n *document.Node, depth int) error {
	e.values++
	e.bytes += len(n.Text)
	if e.indent > 0 {
		e.bytes += e.indent * depth * (1 + strings.Count(n.Text, "\n"))
	}
	switch {
	case e.bytes > maxText:
		return errTooMuchText
	case e.values > maxValues:
		return errTooManyValues
	case depth > document.MaxDepth:
		return errTooDeep
	}
	for _, item := range n.Items {
		if err := e.add(item, depth+1); err != nil {
			return err
		}
	}
	for _, f := range n.Fields {
		e.bytes += len(f.Key)
		if err := e.add(f.Value, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// spendOnText is for a function that copies its text into a list or a map,
// whose number of values says nothing of the memory that takes.
func spendOnText(c call) error {
	size := 0
	for _, arg := range c.args {
		size += len(arg.Text)
	}
	return c.scope.host.Spend(size)
}

// checkTrees refuses trees that, taken together, are too large to walk.
func checkTrees(trees ...*document.Node) error {
	var size extent
	for _, tree := range trees {
		if err := size.add(tree, 0); err != nil {
			return err
		}
	}
	return nil
}
