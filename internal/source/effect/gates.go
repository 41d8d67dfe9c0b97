package effect

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/sys/parallel"
	"hull.dev/hull/internal/values"
)

// findGates looks, for each dead value whose key the new version knows, for a switch that brings it back to life.
// Such a value has not moved: the new version has put its feature behind a switch, or has turned that off.
func (c *check) findGates(ctx context.Context, dead []*value) {
	var flipped parallel.Memo[string, *version]
	each(dead, func(v *value) {
		for _, gate := range c.gatesOf(v) {
			open, err := flipped.Get(gate.Key(), func() (*version, error) {
				in := c.newVersion.withoutSchema().input
				in.Edits = []values.Entry{gate}
				return openVersion(ctx, c.New, c.budget, in)
			})
			if err != nil {
				continue
			}
			for _, other := range []variant{removed, changed} {
				if difference, _ := open.effect(ctx, editsOf([]*value{v}, other)); len(difference) > 0 {
					v.gate = &gate
					return
				}
			}
		}
	})
}

// gatesOf returns the switches on the way to a value that are new or have a new default, the nearest first, each turned round.
func (c *check) gatesOf(v *value) (gates []values.Entry) {
	const most = 4
	for depth := len(v.Keys) - 1; depth >= 0 && v.known; depth-- {
		for _, f := range c.newKeys.Defaults.Get(v.Keys[:depth]...).Entries() {
			keys := append(slices.Clone(v.Keys[:depth]), f.Key)
			isNew := !document.Equal(f.Value, c.oldDefaults.Get(keys...))
			isDefault := f.Value.Is(document.Bool) && c.givenAt(keys) == nil
			if isNew && isDefault {
				gates = append(gates, values.Entry{Keys: keys, Value: document.NewBool(!f.Value.IsTrue())})
			}
		}
	}
	// A switch with one of the usual names comes before any other.
	isUsual := func(gate values.Entry) bool {
		return slices.Contains([]string{"enabled", "create"}, gate.Keys[len(gate.Keys)-1])
	}
	others := slices.DeleteFunc(slices.Clone(gates), isUsual)
	gates = append(slices.DeleteFunc(gates, func(gate values.Entry) bool { return !isUsual(gate) }), others...)
	return gates[:min(most, len(gates))]
}
