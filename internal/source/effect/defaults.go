package effect

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/parallel"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// Default is a default value that differs between two versions.
type Default struct {
	Key      string
	From, To *document.Node
	// Place is for a masker.
	Place mask.Place
}

// ChangedDefaults returns the values that differ between two versions under the same overrides, which are
// the defaults that the user does not override. A key that only one version has is left out, since it is
// an option that comes or goes. It renders nothing, and what it returns is not masked.
func ChangedDefaults(ctx context.Context, old, next source.Source, in source.Input) ([]Default, error) {
	in = forTrials(in, sops.StandingIn(mask.Keyless)) // What is encrypted is no default.
	var merged [2]*document.Node
	err := parallel.Each([]source.Source{old, next}, func(i int, src source.Source) (err error) {
		merged[i], _, err = src.Values(ctx, in)
		return err
	})
	if err != nil {
		return nil, err
	}
	return appendChanged(nil, mask.Place{Old: merged[0], New: merged[1]}, ""), nil
}

func appendChanged(all []Default, at mask.Place, key string) []Default {
	old, next := at.Path.InOld(at.Old), at.Path.InNew(at.New)
	if old == nil || next == nil {
		return all
	}
	if key != "" { // Helm hands each subchart a copy of the parent's.
		old, next = old.With("global", nil), next.With("global", nil)
	}
	isLeaf := len(old.Fields) == 0 || len(next.Fields) == 0
	if isLeaf && key != "" {
		if isSameDefault(old, next) {
			return all
		}
		return append(all, Default{Key: key, From: old, To: next, Place: at})
	}
	for _, f := range old.Fields {
		inner := at
		inner.Path = at.Path.Then(diff.Field(f.Key))
		all = appendChanged(all, inner, values.Child(key, f.Key))
	}
	return all
}

// isSameDefault takes all the spellings of "nothing" for one, and so also a map of keys that are all empty.
func isSameDefault(old, next *document.Node) bool {
	isNothing := func(n *document.Node) bool {
		return !slices.ContainsFunc(values.Leaves(document.NewMap().With("", n)), func(leaf values.Entry) bool {
			return leaf.Value.Text != "" || len(leaf.Value.Items) > 0
		})
	}
	if isNothing(old) {
		return isNothing(next)
	}
	return document.Equal(old, next)
}
