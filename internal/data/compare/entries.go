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
	// identity is zero for whatever is not an object with a name. All those pair in order, as repeats do.
	identity object.ID
	// repeat counts the earlier entries of its identity.
	repeat int
}

func isList(n *document.Node) bool {
	return n.Get("items").Is(document.List) && object.Is(n) && strings.HasSuffix(n.GetText("kind"), "List")
}

func entriesOf(documents []*document.Node, options Options) (entries []*entry, opened bool) {
	for _, n := range documents {
		if options.ByPosition || options.WholeLists || !isList(n) {
			entries = append(entries, &entry{node: n})
			continue
		}
		opened = true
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
	return entries, opened
}

// typed returns the document with a kind. The items of a server's SecretList name none, and are Secrets all the same.
func (e *entry) typed() *document.Node {
	if e.list == nil || object.Is(e.node) {
		return e.node
	}
	return e.node.With("apiVersion", e.list.Get("apiVersion")).With("kind",
		document.NewString(strings.TrimSuffix(e.list.GetText("kind"), "List")))
}

func identityOf(n *document.Node) object.ID {
	id := object.Object{Node: n}.ID()
	if id.Name = cmp.Or(id.Name, n.GetText("metadata", "generateName")); id.Name == "" || !object.Is(n) {
		return object.ID{}
	}
	return id
}

func (e *entry) named() bool { return e.identity != object.ID{} }

// name is the one that kubectl gives an object's file.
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

// couple has at least one side.
type couple struct {
	name     string
	old, new *entry
}

func (c couple) either() *entry { return cmp.Or(c.new, c.old) }

// pairEntries returns the objects by name, and then the other documents in order.
func pairEntries(old, new []*entry) []couple {
	type place struct {
		id     object.ID
		repeat int
	}
	couples, places := make([]couple, len(old)), make(map[place]int, len(old))
	for i, e := range old {
		couples[i].old, places[place{e.identity, e.repeat}] = e, i
	}
	for _, e := range new {
		if i, found := places[place{e.identity, e.repeat}]; found {
			couples[i].new = e
		} else {
			couples = append(couples, couple{new: e})
		}
	}

	named := make([]couple, 0, len(couples))
	others := []couple(nil)
	for _, c := range joinSuccessors(joinAcrossNamespaces(couples)) {
		if c.name = c.either().name(); c.either().named() {
			named = append(named, c)
		} else {
			others = append(others, c)
		}
	}
	slices.SortStableFunc(named, func(a, b couple) int { return cmp.Compare(a.name, b.name) })
	return append(named, others...)
}

// joinAcrossNamespaces pairs an object that has no namespace with the only
// leftover of its name, as a manifest pairs with what the cluster returned.
func joinAcrossNamespaces(couples []couple) []couple {
	type leftovers struct{ old, new []int }
	byName := map[object.ID]leftovers{}
	for i, c := range couples {
		if c.old != nil && c.new != nil {
			continue
		}
		id := c.either().identity
		id.Namespace = ""
		left := byName[id]
		if c.new == nil {
			left.old = append(left.old, i)
		} else {
			left.new = append(left.new, i)
		}
		byName[id] = left
	}
	for id, left := range byName {
		if id == (object.ID{}) {
			continue
		}
		bare := func(i int) bool { return couples[i].either().identity.Namespace == "" }
		i, j := slices.IndexFunc(left.old, bare), slices.IndexFunc(left.new, bare)
		switch {
		case i >= 0 && len(left.new) == 1:
			j = 0
		case j >= 0 && len(left.old) == 1:
			i = 0
		default:
			continue
		}
		couples[left.old[i]].new = couples[left.new[j]].new
		couples[left.new[j]].new = nil
	}
	return slices.DeleteFunc(couples, func(c couple) bool { return c.either() == nil })
}

// generatedSuffix is a hash as kustomize or Kubernetes spells it, with no vowel, or one in hex, or random letters and digits.
var generatedSuffix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-([bcdfghjklmnpqrstvwxz2456789]{5,10}|[0-9a-f]{6,64}|[a-z]*[0-9]+[a-z]+[0-9][a-z0-9]{3,})$`)
})

// joinSuccessors pairs an object that is gone with the only new one whose name differs in a generated suffix alone.
func joinSuccessors(couples []couple) []couple {
	gone, added := map[object.ID][]int{}, map[object.ID][]int{}
	for i, c := range couples {
		if c.old != nil && c.new != nil {
			continue
		}
		id := c.either().identity
		stem := generatedSuffix().ReplaceAllString(id.Name, "")
		if stem == id.Name {
			continue
		}
		if id.Name = stem; c.new == nil {
			gone[id] = append(gone[id], i)
		} else {
			added[id] = append(added[id], i)
		}
	}
	for id, old := range gone {
		if new := added[id]; len(old) == 1 && len(new) == 1 {
			couples[old[0]].new = couples[new[0]].new
			couples[new[0]].new = nil
		}
	}
	return slices.DeleteFunc(couples, func(c couple) bool { return c.either() == nil })
}
