package expr

import (
	"cmp"
	"fmt"
	"math/big"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
)

func rangeFunctions() []function {
	return []function{
		{names: "until", takes: "int", run: func(c call) (*document.Node, error) {
			return count(0, c.int(0), direction(0, c.int(0)), false)
		}},
		{names: "untilStep", takes: "int int int", run: func(c call) (*document.Node, error) {
			return count(c.int(0), c.int(1), c.int(2), false)
		}},
		{names: "seq", takes: "int int? int?", run: sequence},
	}
}

func sequence(c call) (*document.Node, error) {
	start := 1
	end := c.int(len(c.args) - 1)
	if c.has(1) {
		start = c.int(0)
	}
	if c.has(2) {
		return count(start, end, c.int(1), true)
	}
	return count(start, end, direction(start, end), true)
}

func direction(start, end int) int { return cmp.Or(cmp.Compare(end, start), 1) }

// count gives the lists that Sprig gives, but works out their length first:
// Sprig's loop never ends if it steps past the largest integer.
// See untilStep in https://github.com/Masterminds/sprig/blob/v3.3.0/numeric.go.
func count(start, stop, step int, inclusive bool) (*document.Node, error) {
	stepsAway := start != stop && direction(start, stop) != cmp.Compare(step, 0)
	if step == 0 || stepsAway {
		return document.NewList(), nil
	}
	distance := new(big.Int).Sub(big.NewInt(int64(stop)), big.NewInt(int64(start)))
	length, short := distance.QuoRem(distance, big.NewInt(int64(step)), new(big.Int))
	if inclusive || short.Sign() != 0 {
		length.Add(length, big.NewInt(1))
	}
	if length.Cmp(big.NewInt(source.MaxRange)) > 0 {
		return nil, fmt.Errorf("the range would exceed the limit of %d items", source.MaxRange)
	}
	items := make([]*document.Node, length.Int64())
	for i := range items {
		items[i] = document.NewInt(int64(start + i*step))
	}
	return document.NewList(items...), nil
}
