package effect

import (
	"slices"

	"hull.dev/hull/internal/values"
)

// answer sorts the values that have shown no effect into findings and gaps.
func (c *check) answer() Answer {
	a := Answer{Trials: c.budget.spent()}
	for _, v := range c.candidates {
		switch {
		case v.read:
		case v.newGap != nil:
			if c.Old != nil {
				a.MaybeDead = addToGap(a.MaybeDead, v, v.newGap)
			}
			if v.mayBeUnused() {
				a.MaybeUnused = addToGap(a.MaybeUnused, v, v.newGap)
			}
		case v.hadEffect():
			c.addLeftBehind(&a, v)
		default:
			if v.oldGap != nil {
				a.MaybeDead = addToGap(a.MaybeDead, v, v.oldGap)
			}
			if v.mayBeUnused() {
				found := v.finding()
				found.Suggestion = c.newKeys.nearest(v.Entry)
				a.Unused = append(a.Unused, found)
			}
		}
	}
	return a
}

func (v *value) finding() Finding {
	return Finding{Key: v.Key(), At: values.WithoutValue(v.Value.Position())}
}

// addLeftBehind adds a value that has lost its effect. If the user has set its successor too, nothing breaks.
func (c *check) addLeftBehind(a *Answer, v *value) {
	found := v.finding()
	found.Gate = v.gate
	found.Declared = c.newKeys.Defaults.Get(v.Keys...) != nil
	if v.moved != nil {
		found.Suggestion, found.Opposite, found.Replaced = v.moved.to.Key(), v.moved.opposite, v.moved.given
	}
	if found.Replaced {
		a.Unused = append(a.Unused, found)
	} else {
		a.Dead = append(a.Dead, found)
	}
}

func addToGap(gaps []Gap, v *value, why error) []Gap {
	i := slices.IndexFunc(gaps, func(g Gap) bool { return g.Why.Error() == why.Error() })
	if i < 0 {
		return append(gaps, Gap{Keys: []string{v.Key()}, Why: why})
	}
	gaps[i].Keys = append(gaps[i].Keys, v.Key())
	return gaps
}
