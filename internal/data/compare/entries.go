package compare

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// entry is a document, or an item of a Kubernetes List.
type entry struct {
	node *document.Node
	// list is the List that it came from, and index its place there.
	list  *document.Node
	index int
	// identity is zero for anything but a Kubernetes object with a name. Entries of one identity are paired in order.
	identity object.ID
	// repeat counts the earlier entries of its identity.
	repeat int
}

// isList reports whether a document is a Kubernetes List, such as kubectl get writes.
func isList(n *document.Node) bool {
	hasItems := n.Get("items").Is(document.List)
	if !hasItems || !object.Is(n) {
		return false
	}
	return strings.HasSuffix(n.GetText("kind"), "List")
}

// entriesOf returns an entry for each document, or for each item of a List, and reports whether it split a List.
func entriesOf(documents []*document.Node, options Options) (entries []*entry, hasList bool) {
	keepWhole := options.ByPosition || options.WholeLists
	for _, n := range documents {
		if keepWhole || !isList(n) {
			entries = append(entries, &entry{node: n})
			continue
		}
		hasList = true
		for i, item := range n.Get("items").Items {
			entries = append(entries, &entry{node: item, list: n, index: i})
		}
	}
	seen := make(map[object.ID]int, len(entries))
	for _, e := range entries {
		e.identity = identityOf(e.node)
		e.repeat = seen[e.identity]
		seen[e.identity]++
	}
	return entries, hasList
}

// typed returns the document with an apiVersion and a kind. The API server leaves those out of
// the items of a SecretList, which must still be masked as Secrets.
func (e *entry) typed() *document.Node {
	if e.list == nil || object.Is(e.node) {
		return e.node
	}
	kind := strings.TrimSuffix(e.list.GetText("kind"), "List")
	return e.node.With("apiVersion", e.list.Get("apiVersion")).With("kind", document.NewString(kind))
}

func identityOf(n *document.Node) object.ID {
	id := object.Object{Node: n}.ID()
	id.Name = cmp.Or(id.Name, n.GetText("metadata", "generateName"))
	if id.Name == "" || !object.Is(n) {
		return object.ID{}
	}
	return id
}

func (e *entry) named() bool { return e.identity != object.ID{} }

// name returns the section's name. For an object, it is the name that kubectl diff gives its file.
// See https://github.com/kubernetes/kubectl/blob/v0.34.0/pkg/cmd/diff/diff.go#L410.
func (e *entry) name() string {
	if !e.named() {
		return fmt.Sprintf("document %d", e.repeat+1)
	}
	id := e.identity
	name := strings.Join([]string{strings.Replace(e.node.GetText("apiVersion"), "/", ".", 1), id.Kind, id.Namespace, id.Name}, ".")
	if e.repeat > 0 {
		name += fmt.Sprintf(" #%d", e.repeat+1)
	}
	return name
}

// entryPair is the old and the new version of one document. A side that lacks the document is nil.
type entryPair struct {
	name     string
	old, new *entry
}

func (p entryPair) either() *entry { return cmp.Or(p.new, p.old) }

func (p entryPair) hasBoth() bool { return p.old != nil && p.new != nil }

func (p entryPair) isEmpty() bool { return p.either() == nil }

// takeNew moves the new side of another pair to p, which leaves that pair empty.
func (p *entryPair) takeNew(from *entryPair) {
	p.new = from.new
	from.new = nil
}

// pairEntries pairs the entries by identity. It returns the objects sorted by name, and then the other documents in order.
func pairEntries(old, new []*entry) []entryPair {
	type place struct {
		id     object.ID
		repeat int
	}
	pairs := make([]entryPair, len(old))
	places := make(map[place]int, len(old))
	for i, e := range old {
		pairs[i].old = e
		places[place{e.identity, e.repeat}] = i
	}
	for _, e := range new {
		if i, found := places[place{e.identity, e.repeat}]; found {
			pairs[i].new = e
		} else {
			pairs = append(pairs, entryPair{new: e})
		}
	}

	named := make([]entryPair, 0, len(pairs))
	var others []entryPair
	for _, pair := range joinSuccessors(joinAcrossNamespaces(pairs)) {
		pair.name = pair.either().name()
		if pair.either().named() {
			named = append(named, pair)
		} else {
			others = append(others, pair)
		}
	}
	slices.SortStableFunc(named, func(a, b entryPair) int { return cmp.Compare(a.name, b.name) })
	return append(named, others...)
}

// unpaired holds the indexes of pairs that have only an old side, and of those that have only a new one.
type unpaired struct{ old, new []int }

// groupUnpaired groups the objects that are on one side only. groupOf returns an object's group, or the zero ID for none.
func groupUnpaired(pairs []entryPair, groupOf func(object.ID) object.ID) map[object.ID]unpaired {
	groups := map[object.ID]unpaired{}
	for i, pair := range pairs {
		if pair.hasBoth() {
			continue
		}
		id := groupOf(pair.either().identity)
		if id == (object.ID{}) {
			continue
		}
		group := groups[id]
		if pair.new == nil {
			group.old = append(group.old, i)
		} else {
			group.new = append(group.new, i)
		}
		groups[id] = group
	}
	return groups
}

// joinAcrossNamespaces pairs an object that has no namespace with the only unpaired one of its name on
// the other side. That lets a manifest be compared with what the cluster returned for it.
func joinAcrossNamespaces(pairs []entryPair) []entryPair {
	withoutNamespace := func(id object.ID) object.ID {
		id.Namespace = ""
		return id
	}
	lacksNamespace := func(i int) bool { return pairs[i].either().identity.Namespace == "" }
	for _, group := range groupUnpaired(pairs, withoutNamespace) {
		i, j := slices.IndexFunc(group.old, lacksNamespace), slices.IndexFunc(group.new, lacksNamespace)
		switch {
		case i >= 0 && len(group.new) == 1:
			pairs[group.old[i]].takeNew(&pairs[group.new[0]])
		case j >= 0 && len(group.old) == 1:
			pairs[group.old[0]].takeNew(&pairs[group.new[j]])
		}
	}
	return slices.DeleteFunc(pairs, entryPair.isEmpty)
}

// generatedSuffix matches the end of a generated name: a hash without vowels, as kustomize and Kubernetes
// spell it, a hash in hex, or a mix of random letters and digits.
var generatedSuffix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-([bcdfghjklmnpqrstvwxz2456789]{5,10}|[0-9a-f]{6,64}|[a-z]*[0-9]+[a-z]+[0-9][a-z0-9]{3,})$`)
})

// joinSuccessors pairs an object that is gone with the only new one whose name differs in a generated suffix alone.
func joinSuccessors(pairs []entryPair) []entryPair {
	withoutSuffix := func(id object.ID) object.ID {
		stem := generatedSuffix().ReplaceAllString(id.Name, "")
		if stem == id.Name {
			return object.ID{}
		}
		id.Name = stem
		return id
	}
	for _, group := range groupUnpaired(pairs, withoutSuffix) {
		if len(group.old) == 1 && len(group.new) == 1 {
			pairs[group.old[0]].takeNew(&pairs[group.new[0]])
		}
	}
	return slices.DeleteFunc(pairs, entryPair.isEmpty)
}
