package compare

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// Patch applies the changes of a JSON report to the documents of a file. It applies all or none.
func Patch(documents []*document.Node, report *document.Node) ([]*document.Node, error) {
	names, sections, err := readSections(report)
	if err != nil || len(names) == 0 {
		return documents, err
	}
	if sections[""] != nil {
		if len(documents) > 1 || len(names) > 1 {
			return nil, fmt.Errorf("%s: the change names no document, and there are several", sections[""][0].GetText("path"))
		}
		patched, err := patchDocument(document.NewList(documents...).At(0), sections[""])
		return []*document.Node{patched}, err
	}

	entries, hasList := entriesOf(documents, Options{})
	p := newPatcher(entries)
	for _, name := range names {
		if err := p.section(name, sections[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", document.Printable(name), err)
		}
	}
	if hasList && len(documents) == 1 {
		return []*document.Node{documents[0].With("items", document.NewList(p.result()...))}, nil
	}
	return p.result(), nil
}

// readSections groups a report's changes by the document that they name.
func readSections(report *document.Node) (names []string, sections map[string][]*document.Node, err error) {
	if !report.Get("changes").Is(document.List) {
		return nil, nil, errors.New(`the report has no list of "changes"; make one with --output json`)
	}
	changes := report.Get("changes").Items
	sections = map[string][]*document.Node{}
	for _, change := range changes {
		name := change.GetText("document")
		path, at := change.GetText("path"), change.Position()
		kind := diff.Type(change.GetText("type"))
		switch {
		case kind == diff.Unchanged:
			continue
		case !slices.Contains([]diff.Type{diff.Added, diff.Removed, diff.Modified}, kind):
			return nil, nil, document.Errorf(at, "%s: the change's type is not added, removed or modified", path)
		case change.Get("masked").IsTrue():
			return nil, nil, document.Errorf(at, "%s is masked; make the report with --show-secrets", path)
		case change.GetText("file") != changes[0].GetText("file"):
			return nil, nil, document.Errorf(at, "%s: the report covers several files, and patch takes one", path)
		case sections[name] == nil:
			names = append(names, name)
		}
		sections[name] = append(sections[name], change)
	}
	// Objects of one identity are paired in order, so new ones must be added in order. By name, #10 would come before #2.
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(repeatOf(a), repeatOf(b)) })
	return names, sections, nil
}

// repeatOf returns the number behind a section's #, or 0.
func repeatOf(name string) int {
	_, suffix, _ := strings.Cut(name, " #")
	repeat, _ := strconv.Atoi(suffix)
	return repeat
}

// patcher patches a file of several documents.
type patcher struct {
	entries []*entry
	// byName has each entry under its section's name, without the API version.
	byName map[string]*entry
	// emptied marks the entries of which the patch has left nothing.
	emptied map[*entry]bool
	// unnamed are the entries that go by number, as "document 2" does.
	unnamed []*entry
}

func newPatcher(entries []*entry) *patcher {
	p := &patcher{byName: map[string]*entry{}, emptied: map[*entry]bool{}}
	for _, e := range entries {
		p.add(e, e.name())
	}
	return p
}

func (p *patcher) add(e *entry, name string) *entry {
	p.entries = append(p.entries, e)
	p.byName[oldName(name, nil)] = e
	if strings.HasPrefix(name, "document ") {
		p.unnamed = append(p.unnamed, e)
	}
	return e
}

// oldName returns the name under which a section's document is found in the old file. A section is named after
// the new side, as in apps.v1.Deployment.default.web, so this blanks the version and undoes any change of namespace or name.
func oldName(name string, changes []*document.Node) string {
	parts := strings.Split(name, ".")
	kind := slices.IndexFunc(parts, func(part string) bool { return strings.IndexFunc(part, unicode.IsUpper) == 0 })
	if kind < 1 || kind+2 >= len(parts) {
		return name
	}
	parts[kind-1] = ""
	for _, change := range changes {
		if change.GetText("path") == "metadata.namespace" {
			parts[kind+1] = change.GetText("old")
		}
		if change.GetText("path") == "metadata.name" && change.GetText("type") == string(diff.Modified) {
			parts = append(parts[:kind+2], change.GetText("old"))
		}
	}
	return strings.Join(parts, ".")
}

func (p *patcher) section(name string, changes []*document.Node) error {
	e := p.byName[oldName(name, changes)]
	if e == nil {
		p.addEmptyBefore(name)
		e = p.add(&entry{}, name)
	}
	var err error
	e.node, err = patchDocument(e.node, changes)
	p.emptied[e] = isEmptied(e.node)
	return err
}

// addEmptyBefore adds the empty documents that a new "document N" needs before it. Those have no changes, and so no section.
func (p *patcher) addEmptyBefore(name string) {
	var number int
	_, err := fmt.Sscanf(name, "document %d", &number)
	if err != nil || number > len(p.unnamed)+maxEmptyDocuments {
		return
	}
	for len(p.unnamed)+1 < number {
		p.add(&entry{node: document.NewMap()}, fmt.Sprintf("document %d", len(p.unnamed)+1))
	}
}

// isEmptied reports whether a document is absent, null, {} or []. A document that is 0, false or "" still has content.
func isEmptied(n *document.Node) bool {
	if n.IsScalar() {
		return n.Is(document.Null)
	}
	return n.IsZero()
}

// maxEmptyDocuments keeps a section called "document 999999999" from filling the memory.
const maxEmptyDocuments = 10_000

// result returns the documents without the emptied ones. An unnamed one stays if dropping it would renumber a later one.
func (p *patcher) result() []*document.Node {
	needed := len(p.unnamed)
	for needed > 0 && p.emptied[p.unnamed[needed-1]] {
		needed--
	}
	for _, e := range p.unnamed[:needed] {
		delete(p.emptied, e)
	}
	var documents []*document.Node
	for _, e := range p.entries {
		if !p.emptied[e] {
			documents = append(documents, e.node)
		}
	}
	return documents
}

// patchDocument applies the reported changes to one document. Root is nil for a document that does not exist yet.
func patchDocument(root *document.Node, reported []*document.Node) (*document.Node, error) {
	l := locator{keyed: map[listKey]map[string]int{}, singles: map[int][]diff.Path{}}
	changes := make([]diff.Change, len(reported))
	for i, r := range reported {
		change, err := l.change(root, r)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", document.Printable(r.GetText("path")), err)
		}
		changes[i] = change
	}
	return diff.Patch(l.withLists(root), changes), nil
}
