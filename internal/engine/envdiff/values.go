package envdiff

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/release"
)

// valuesKind is the kind by which a selector names the values, as in Values:ingress.host.
const valuesKind = "Values"

func (c *comparison) compareValues() {
	from, to := GivenValues(c.from.Content, c.to.Content)
	id := object.ID{GroupKind: object.GroupKind{Kind: valuesKind}, Name: c.to.Name}
	ignored := c.ignore.Patterns(id)
	var changes []diff.Change
	for _, change := range diff.Compare(from, to, diff.Options{}) {
		if rest, remains := ignored.Cut(change, nil); remains {
			changes = append(changes, rest)
		}
	}
	hide := SecretHider(c.from.Content, c.to.Content, c.masker)
	for _, change := range c.withoutAliases(changes, id) {
		old, next := hide(change.Old, change.New)
		f := c.field(change, mask.Place{Path: change.Path, Old: from, New: to}, old, next)
		f.Masked = !document.Equal(f.From, change.Old) || !document.Equal(f.To, change.New)
		c.values = append(c.values, f)
	}
}

// ChangedValues returns the paths at which the values that were given to two revisions differ.
func ChangedValues(from, to *release.Content, m *mask.Masker) (paths []string) {
	old, next := SecretHider(from, to, m)(GivenValues(from, to))
	for _, change := range diff.Compare(old, next, diff.Options{}) {
		paths = append(paths, m.Path(change.Path.Dotted()))
	}
	return paths
}

// GivenValues returns the values of two revisions under the keys that either was given. Where only one
// was, the other has its default. So to spell a default out is no difference, and nor are two charts' defaults.
func GivenValues(from, to *release.Content) (fromValues, toValues *document.Node) {
	under := func(c *release.Content) *document.Node {
		return cmp.Or(atKeys(c.Values, c.Given, from.Given, to.Given), document.NewMap())
	}
	return under(from), under(to)
}

// atKeys cuts merged values down to the keys of a and b. Where the merged values lack one, it takes that of given.
func atKeys(merged, given, a, b *document.Node) *document.Node {
	value := cmp.Or(merged, given)
	if !value.Is(document.Map) {
		return value
	}
	var fields []document.Field
	keys := document.NewMap(slices.Concat(a.Entries(), b.Entries())...) // A key that both have is visited once.
	for _, f := range keys.Entries() {
		inner := cmp.Or(merged.Get(f.Key), given.Get(f.Key))
		if inA, inB := a.Get(f.Key), b.Get(f.Key); len(inA.Entries())+len(inB.Entries()) > 0 {
			inner = atKeys(merged.Get(f.Key), given.Get(f.Key), inA, inB)
		}
		fields = append(fields, document.Field{Key: f.Key, Value: inner})
	}
	return document.NewMap(fields...)
}

// SecretHider returns a function that masks the values which went into a Secret. A masker would not find one that
// is only a part of a Secret's data, or was hashed, unless its key has a name such as password.
func SecretHider(from, to *release.Content, m *mask.Masker) func(old, next *document.Node) (_, _ *document.Node) {
	fromSecrets, fromPublic := textsOf(from)
	toSecrets, toPublic := textsOf(to)
	secrets := slices.Concat(fromSecrets, toSecrets)
	inSecrets, inPublic := strings.Join(secrets, "\n"), strings.Join(slices.Concat(fromPublic, toPublic), "\n")
	secretsDiffer := !slices.Equal(fromSecrets, toSecrets)
	isSecret := func(n *document.Node) bool {
		const shortest = 4
		switch {
		case m.ShowSecrets, n == nil, len(mask.Texts(n)) == 0:
			return false
		case slices.Contains(secrets, n.Text):
			return true
		case len(n.Text) < shortest, strings.Contains(inPublic, n.Text):
			return false
		}
		mayBeHashed := secretsDiffer && !mask.IsOrdinary(n.Text)
		isPart := strings.Contains(inSecrets, n.Text) || strings.Contains(inSecrets, base64.StdEncoding.EncodeToString([]byte(n.Text)))
		return mayBeHashed || isPart
	}
	// A key may be a secret too, as in a map from tokens to roles.
	for key := range keysOf(from.Values).SymmetricDifference(keysOf(to.Values)) {
		isOnlyInSecrets := strings.Contains(inSecrets, key) && !strings.Contains(inPublic, key)
		if isOnlyInSecrets && !mask.IsOrdinary(key) {
			m.LearnTexts(key)
		}
	}
	hide := func(n, other *document.Node, ifChanged string) *document.Node {
		unchanged := mask.Texts(other)
		return n.MapScalars(func(scalar *document.Node) *document.Node {
			switch {
			case !isSecret(scalar):
				return scalar
			case slices.Contains(unchanged, scalar.Text):
				return scalar.WithText(mask.Hidden)
			}
			return scalar.WithText(ifChanged)
		})
	}
	return func(old, next *document.Node) (_, _ *document.Node) {
		return hide(old, next, mask.Before), hide(next, old, mask.After)
	}
}

func keysOf(tree *document.Node) sets.Set[string] {
	keys := sets.New[string]()
	for n := range tree.All() {
		for _, f := range n.Entries() {
			keys.Insert(f.Key)
		}
	}
	return keys
}

// textsOf returns the data of a revision's Secrets, and the texts of its other objects.
func textsOf(c *release.Content) (secret, public []string) {
	for _, o := range c.AllObjects() {
		if object.Secret.Is(o) {
			secret = append(secret, mask.Texts(decoded(manifest.Normalize(o, nil).Get("data")))...)
			o = o.Set(nil, "data").Set(nil, "stringData")
		}
		public = append(public, mask.Texts(o.Node)...)
	}
	return secret, public
}
